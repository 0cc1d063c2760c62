// Rule files, as docs/rules.md defines them.
#pragma once

#include "generators/rules/rule.h"
#include "ops/operator.h"

namespace opfuzz {

// All [[rule]] tables of `text`, compiled against `op` whichever operators they name. Throws
// InputError, with `file_name` and the line.
std::vector<std::shared_ptr<const Rule>> read_rules_for(const Description& op,
                                                        std::string_view text,
                                                        const std::string& file_name);

// What the file holds. Throws InputError if that cannot be the text of a rule file.
std::string read_rule_text(const std::string& path);

}  // namespace opfuzz
