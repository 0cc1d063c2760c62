#include "fuzz/corpus/accept.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "fuzz/findings/book.h"
#include "generators/text.h"

namespace opfuzz::corpus {
namespace {

constexpr size_t kLargestReport = size_t{1} << 30;

// What a run's report.json says, as far as it matters here.
struct Run {
  std::vector<std::string> ids;
  std::vector<std::string> versions;
};

std::optional<Run> read_run(const fs::path& folder) {
  const fs::path path = folder / "report.json";
  if (!fs::exists(path)) return std::nullopt;
  try {
    const auto json = nlohmann::json::parse(read_file(path, kLargestReport));
    Run run;
    for (const auto& finding : json.at("findings")) run.ids.push_back(finding.at("id"));
    for (const auto& finding : json.value("duplicates", nlohmann::json::array()))
      run.ids.push_back(finding.at("id"));
    for (const auto& [library, version] : json.at("versions").items()) {
      if (library != "opfuzz")
        run.versions.push_back(cat(library, " ", version.get<std::string>()));
    }
    return run;
  } catch (const nlohmann::json::exception& error) {
    throw InputError(cat("cannot read ", one_line(path.string()), ": ", one_line(error.what())));
  }
}

std::vector<std::string> folders_in(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (fs::exists(entry.path() / "case.toml") &&
        !entry.path().filename().string().starts_with('.'))
      names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

struct Choice {
  KnownFinding known;
  bool was_singled_out;  // and not taken with the rest of its run
};

Choice read_choice(const fs::path& path, bool was_singled_out) {
  KnownFinding known = std::move(read_known_findings({path}).at(0));
  // Earlier releases wrote the versions only in the report.
  const fs::path findings = fs::absolute(path).parent_path().parent_path();
  if (known.finding.versions.empty() && findings.filename() == "findings") {
    const std::optional<Run> run = read_run(findings.parent_path());
    if (run && std::ranges::count(run->ids, known.finding.key.id()) > 0)
      known.finding.versions = run->versions;
  }
  return {std::move(known), was_singled_out};
}

std::vector<Choice> choices_of(const std::string& source, const fs::path& run_folder) {
  const fs::path path = source;
  if (fs::is_regular_file(path)) return {read_choice(path, true)};
  if (fs::is_regular_file(path / "case.toml")) return {read_choice(path / "case.toml", true)};
  if (fs::is_directory(path / "findings")) {
    // The folder may also hold earlier runs' findings, which the user has not just been shown.
    const std::optional<Run> run = read_run(path);
    std::vector<Choice> choices;
    for (const std::string& id : run ? run->ids : folders_in(path / "findings"))
      choices.push_back(read_choice(path / "findings" / id / "case.toml", false));
    if (choices.empty()) throw InputError(cat(one_line(source), " has no finding to accept"));
    return choices;
  }
  if (fs::exists(path))
    throw InputError(cat(one_line(source), " is neither a run's folder nor a finding's"));
  const std::vector<std::string> ids = folders_in(run_folder / "findings");
  if (std::ranges::count(ids, source) > 0)
    return {read_choice(run_folder / "findings" / source / "case.toml", true)};
  const std::string hint = suggestion(source, ids);
  throw InputError(cat(quote(source), " is no path, and no id of a finding in ",
                       one_line(run_folder.string()), hint.empty() ? "; see --from" : hint));
}

void set_note(std::vector<Note>& notes, Note note) {
  if (note.values.empty()) return;
  const auto place = std::ranges::find(notes, note.key, &Note::key);
  if (place != notes.end()) {
    *place = std::move(note);
  } else {
    notes.push_back(std::move(note));
  }
}

template <class T>
void add_new(std::vector<T>& items, const std::vector<T>& more) {
  for (const T& item : more) {
    if (std::ranges::count(items, item) == 0) items.push_back(item);
  }
}

// The comment lines that a file starts with.
std::string heading_of(const std::string& text) {
  size_t end = 0;
  while (end < text.size() && (text[end] == '#' || text[end] == '\n' || text[end] == '\r'))
    end = std::min(text.find('\n', end), text.size() - 1) + 1;
  return text.substr(0, end);
}

// The entry for `choice`. It takes the new case, since the old one may not fail on the new version.
KnownFinding updated(KnownFinding entry, const Choice& choice, const Acceptance& request) {
  Finding& finding = entry.finding;
  const Finding& seen = choice.known.finding;
  // A whole run's reason is for its findings that have none.
  if (choice.was_singled_out || finding.known_reason.empty()) finding.known_reason = request.reason;
  add_new(finding.versions, seen.versions);
  add_new(finding.versions, request.versions);
  add_new(finding.dtypes, seen.dtypes);
  std::ranges::sort(finding.dtypes);

  entry.file.input = choice.known.file.input;
  std::vector<Note>& notes = entry.file.notes;
  for (const Note& note : choice.known.file.notes) set_note(notes, note);
  Note dtypes{"dtypes", {}, true};
  for (const DType dtype : finding.dtypes) dtypes.values.emplace_back(info(dtype).name);
  set_note(notes, dtypes);
  set_note(notes, {"versions", finding.versions, true});
  set_note(notes, {"reason", {finding.known_reason}});
  if (!request.fault.empty()) set_note(notes, {"fault", {request.fault}});
  return entry;
}

void require_text(const std::string& flag, const std::string& text) {
  if (one_line(text).find_first_not_of(' ') == std::string::npos)
    throw InputError(cat(flag, " takes some words, and was given none"));
  try {
    nlohmann::json(text).dump();
  } catch (const nlohmann::json::exception&) {
    throw InputError(cat(flag, " takes text in UTF-8"));
  }
}

}  // namespace

std::vector<Accepted> accept(const Acceptance& request) {
  require_text("--reason", request.reason);
  for (const std::string& version : request.versions) require_text("--shows-on", version);
  if (!request.fault.empty()) require_text("--fault", request.fault);
  std::vector<Choice> choices;
  for (const std::string& source : request.sources)
    std::ranges::move(choices_of(source, request.run), std::back_inserter(choices));

  make_folder(request.list);
  const FolderLock lock(request.list);
  std::vector<KnownFinding> list = read_known_findings({request.list});
  std::vector<Accepted> accepted;
  for (const Choice& choice : choices) {
    const Key& key = choice.known.finding.key;
    auto entry = std::ranges::find(list, key.text(),
                                   [](const KnownFinding& k) { return k.finding.key.text(); });
    const bool was_known = entry != list.end();
    if (!was_known) {
      entry = list.insert(entry, choice.known);
      entry->file.name = request.list / (key.id() + ".toml");
      for (int copy = 2; fs::exists(entry->file.name); ++copy)
        entry->file.name = request.list / cat(key.id(), "-", copy, ".toml");
    }
    const fs::path path = entry->file.name;
    const std::string heading = was_known ? heading_of(read_file(path, kMaxCaseFileBytes)) : "";
    *entry = updated(*entry, choice, request);
    write_atomically(path, heading + write_case(entry->file.input, entry->file.notes));
    accepted.push_back({key.id(), path, was_known, entry->finding.versions});
  }
  return accepted;
}

}  // namespace opfuzz::corpus
