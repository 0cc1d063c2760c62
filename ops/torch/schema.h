// Reads the dispatcher's schemas.
#pragma once

#include "ops/overload.h"

namespace c10 {
class OperatorHandle;
struct Argument;
struct IValue;
}  // namespace c10

namespace opfuzz {

// The names of all overloads that have a schema.
std::vector<std::string> registered_names();
c10::OperatorHandle find_handle(const std::string& name);
Overload read_overload(const std::string& name);
Parameter read_parameter(const c10::Argument& argument);
// None for a tensor, and for what a case cannot hold.
Item read_item(const c10::IValue& value, const Parameter& parameter);

}  // namespace opfuzz
