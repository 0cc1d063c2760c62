#include "fuzz/findings/book.h"

#include <algorithm>
#include <unistd.h>
#include <utility>

#include "fuzz/findings/severity.h"
#include "generators/random.h"
#include "generators/text.h"
#include "ops/catalog.h"

namespace opfuzz {

std::vector<KnownFinding> read_known_findings(const std::vector<fs::path>& paths) {
  std::vector<KnownFinding> known;
  for (const fs::path& root : paths) {
    for (const fs::path& path : files_under(root)) {
      if (path != root && path.extension() != ".toml") continue;
      CaseFile file = read_case(read_file(path, kMaxCaseFileBytes), path.string());
      known.push_back({read_finding(file), std::move(file)});
    }
  }
  return known;
}

Book::Book(fs::path out, std::vector<KnownFinding> known)
    : out_(std::move(out)), known_(std::move(known)) {
  make_folder(out_ / "findings");
  if (access((out_ / "findings").c_str(), W_OK) != 0)
    throw InputError(cat("cannot write to ", out_.string()));
  const FolderLock lock(out_);
  remove_leftovers(out_);
}

void Book::save(const Finding& finding) {
  const FolderLock lock(out_);
  const fs::path folder = out_ / folder_of(finding);
  std::optional<Stamp>& own = own_folders_[finding.key.id()];
  const bool is_own = stamp_of(folder) == own;
  // The case goes last: a search for cases finds none without its repro, even among leftovers.
  write_folder_atomically(
      folder,
      {{finding.repro.file_name, finding.repro.source}, {"case.toml", write_finding(finding)}},
      out_);
  own = is_own ? stamp_of(folder) : std::nullopt;
}

// The folder stays if another run's report may point to it.
void Book::withdraw(const Finding& finding) {
  const FolderLock lock(out_);
  const fs::path folder = out_ / folder_of(finding);
  if (stamp_of(folder) == std::exchange(own_folders_[finding.key.id()], std::nullopt))
    remove_folder_atomically(folder, out_);
}

fs::path Book::save_unconfirmed(const Case& input) const {
  const std::string text = write_case(input);
  fs::path path =
      fs::path("unconfirmed") / cat(slug(input.op), hash_text(text) % 1'000'000'000, ".toml");
  make_folder(out_ / path.parent_path());
  write_atomically(out_ / path, text);
  return path;
}

bool Book::add(Finding finding, const Operator& op) {
  const std::string text = finding.key.text();
  for (const KnownFinding& known : known_) {
    if (!known.still_fails || !known.finding.subsumes(finding)) continue;
    finding.known = true;
    finding.known_reason = known.finding.known_reason;
    finding.fault = known.finding.fault;
  }
  for (const auto& [other_text, other] : entries_) {
    if (other_text != text && other.finding.subsumes(finding)) return other.finding.known;
  }
  if (catalog_ != nullptr) {
    finding.versions.clear();
    for (const auto& [library, version] : catalog_->backend_of(op).versions)
      finding.versions.push_back(cat(library, " ", version));
  }
  std::vector<std::string> narrower;
  for (const auto& [other_text, other] : entries_) {
    if (other_text != text && finding.subsumes(other.finding)) narrower.push_back(other_text);
  }

  Entry fresh{std::move(finding), {}};
  fresh.complexity = complexity(fresh.finding.input, op.signature);
  const auto [place, is_first] = entries_.try_emplace(text, fresh);
  Entry& entry = place->second;
  const bool was_known = entry.finding.known;
  std::vector<DType> dtypes;
  std::ranges::set_union(entry.finding.dtypes, fresh.finding.dtypes, std::back_inserter(dtypes));
  // A known finding must not hide a new one of the same key, in dtypes that it does not have.
  const auto rank = [](const Entry& e) {
    return std::tuple(e.finding.known, e.finding.symptom, e.complexity,
                      write_case(e.finding.input));
  };
  if (rank(fresh) < rank(entry)) entry = std::move(fresh);
  entry.finding.dtypes = std::move(dtypes);
  const auto announce = [&, is_news = is_first || (was_known && !entry.finding.known)] {
    if (is_news && on_finding) on_finding(entry.finding);
  };
  try {
    save(entry.finding);
  } catch (const InputError&) {
    announce();  // on a full disk, the terminal is all that keeps it
    throw;
  }
  // Only now that the broader finding is on disk can these go.
  for (const std::string& other : narrower) withdraw(entries_.extract(other).mapped().finding);
  announce();
  return entry.finding.known;
}

std::vector<const Finding*> Book::findings() const {
  std::vector<const Finding*> all;
  all.reserve(entries_.size());
  for (const auto& [text, entry] : entries_) all.push_back(&entry.finding);

  std::ranges::stable_sort(
      all, {}, [](const Finding* f) { return listing_rank(f->key.family, f->symptom); });
  return all;
}

std::vector<Finding> Book::findings_of(const std::string& family) const {
  std::vector<Finding> found;
  for (auto entry = entries_.lower_bound(family);
       entry != entries_.end() && entry->second.finding.key.family == family; ++entry) {
    found.push_back(entry->second.finding);
  }
  return found;
}

}  // namespace opfuzz
