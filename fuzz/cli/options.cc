#include "fuzz/cli/options.h"

#include <charconv>
#include <iostream>

#include <CLI/CLI.hpp>

#include "generators/text.h"

namespace opfuzz {
namespace {

constexpr double kLongestSeconds = 1e9;

constexpr auto kCompileBackends = std::to_array<std::string_view>({"dynamo", "aot", "inductor"});
constexpr auto kCanBeDisabled =
    std::to_array<std::string_view>({"rules", "learning", "guidance", "coverage"});

// "90s", "5m", "1.5h", "500ms", or a number of seconds.
double parse_duration(const std::string& flag, const std::string& text) {
  double count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  const std::map<std::string, double> units{{"", 1},   {"s", 1},    {"ms", 0.001},
                                            {"m", 60}, {"min", 60}, {"h", 3600}};
  const auto unit = units.find(end);
  if (error != std::errc() || unit == units.end() ||
      !(count > 0 && count * unit->second <= kLongestSeconds)) {
    throw InputError(cat(flag, " takes a time such as 90s, 5m or 2h, not ", quote(text)));
  }
  return count * unit->second;
}

uint64_t parse_count(const std::string& flag, std::string_view text, uint64_t least,
                     uint64_t most) {
  uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size() || count < least || count > most) {
    throw InputError(
        cat(flag, " takes a whole number from ", least, " to ", most, ", not ", quote(text)));
  }
  return count;
}

void parse_shard(const std::string& text, Options& options) {
  const size_t slash = text.find('/');
  if (slash == std::string::npos)
    throw InputError(cat("--shard takes I/N, such as 1/4, not ", quote(text)));
  options.shards = parse_count("N of --shard I/N", text.substr(slash + 1), 1, 1'000'000);
  options.shard = parse_count("I of --shard I/N", text.substr(0, slash), 1, options.shards) - 1;
}

class Flags {
 public:
  Flags(CLI::App& command, Options& options) : command_(command), options_(options) {}

  void add_selection() {
    add_libraries();
    command_
        .add_option("--rules", options_.rule_files,
                    "Valid inputs, variants and waivers; repeatable")
        ->allow_extra_args(false)
        ->type_name("FILE");
    list("--property", options_.properties, "The properties to check (default: all)");
  }

  void add_listing() {
    add_selection();
    corpus("Also show the rules that were learned there");
    command_.add_flag("--as-rules", options_.as_rules,
                      "Print only the rules, as a file for --rules");
  }

  void add_checking() {
    add_running();
    command_
        .add_option("--known", options_.known,
                    "Known findings, in place of the shipped ones; repeatable")
        ->allow_extra_args(false)
        ->type_name("PATH");
    command_.add_flag("--no-known", options_.no_known, "Treat every finding as new");
    command_
        .add_option(
            "--out", options_.out,
            "Where the reports and findings/ go (default: opfuzz-out for run, else opfuzz-replay)")
        ->type_name("DIR");
    duration("--time", options_.seconds,
             "The whole run's budget (for run, 60s unless --cases is given)");
    command_.add_flag("--strict", options_.strict,
                      "Also exit 1 if a selected operator accepts no case");
    list("--device", options_.devices,
         "The devices to run on (default: cpu, or a case file's own)");
  }

  void add_fuzzing() {
    add_checking();
    corpus("Keep learned rules and cases that reach new code there, and start from them");
    list("--disable", options_.disabled,
         "To measure their worth: rules, learning, guidance, coverage");
    command_.add_option("--entered", options_.entered_file, "List the functions entered there")
        ->type_name("FILE");
    count("--cases", options_.cases, 1, INT64_MAX, "Cases to try for each operator");
    count("--seed", options_.seed, 0, UINT64_MAX,
          "With --cases, one seed gives the same findings for any --jobs");
    command_
        .add_option("--engine", options_.engine,
                    "libfuzzer, rapidcheck or random (default: random)")
        ->type_name("NAME");
    command_
        .add_option_function<std::string>(
            "--shard",
            [&options = options_](const std::string& text) { parse_shard(text, options); },
            "Take the I-th of N shares of the operators, from 1")
        ->type_name("I/N");
  }

  void add_reporting() {
    command_.add_option("--out", options_.out, "Where the merged report goes")->type_name("DIR");
    command_
        .add_option("--baseline", options_.baseline,
                    "An earlier run: say which findings are new, fixed and unchanged")
        ->type_name("DIR");
    command_.add_flag("--strict", options_.strict, "Also exit 1 if an operator accepted no case");
  }

  void add_merging() {
    add_libraries();
    command_.add_option("--out", options_.out, "The corpus to add them to; it may exist")
        ->type_name("DIR");
  }

  void add_minimising() {
    add_running();
    command_.add_option("--out", options_.out, "The corpus to add the chosen cases to")
        ->type_name("DIR");
    command_.add_flag("--in-place", options_.in_place,
                      "Delete the needless cases from the folder instead");
  }

  void add_accepting() {
    command_.add_option("--reason", options_.reason, "Why they may stay for now (required)")
        ->type_name("TEXT");
    command_.add_option("--known", options_.known, "The folder of known findings (required)")
        ->allow_extra_args(false)
        ->type_name("DIR");
    command_.add_option("--from", options_.from, "The run that ids refer to (default: opfuzz-out)")
        ->type_name("DIR");
    command_
        .add_option("--fault", options_.fault, "A name for their one cause, to list them as one")
        ->type_name("NAME");
    command_
        .add_option("--shows-on", options_.shows_on,
                    "A version beside the recorded ones, such as 'mylib 1.2'; repeatable")
        ->allow_extra_args(false)
        ->type_name("TEXT");
  }

 private:
  void add_libraries() {
    command_
        .add_option("--load", options_.libraries,
                    "A shared library that registers operators; repeatable")
        ->allow_extra_args(false)
        ->type_name("LIB");
    command_.add_flag("--python", options_.python,
                      "Run in a Python process, with the checks that only that has");
    command_
        .add_option("--import", options_.modules,
                    "A module or .py file with operators or functions; repeatable")
        ->allow_extra_args(false)
        ->type_name("MODULE");
  }

  void add_running() {
    add_selection();
    count("--jobs", options_.jobs, 1, 1024, "Workers at a time (default: all cores)");
    duration("--timeout", options_.timeout_seconds,
             "CPU time after which one call is a hang (default: 5s)");
    count("--memory", options_.memory_mib, 64, 1 << 30,
          "MiB past which a worker's allocation is a runaway (default: 2048)");
    command_
        .add_option("--wrapper", options_.wrappers,
                    "A tensor-like class of your own, for the property wrapper; repeatable")
        ->allow_extra_args(false)
        ->type_name("MODULE.CLASS");
    command_
        .add_option("--backend", options_.compile_backend,
                    "Of the property compile: dynamo, aot or inductor (default: aot)")
        ->type_name("NAME");
    command_.add_flag("--verbose", options_.verbose, "Show what the library prints");
    list("--dtype", options_.dtypes, "The dtypes to generate (default: all)");
    count("--max-elements", options_.max_elements, 1, 1 << 25,
          "The most elements in one generated tensor (default: 100000)");
  }

  void corpus(const std::string& help) {
    command_
        .add_option_function<std::string>(
            "--corpus",
            [&options = options_](const std::string& path) {
              if (path.empty()) throw InputError("--corpus takes a folder, and was given none");
              options.corpus = path;
            },
            help)
        ->type_name("DIR");
  }
  void list(const std::string& flag, std::vector<std::string>& target, const std::string& help) {
    command_.add_option(flag, target, help)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("A,B");
  }
  template <class T>
  void count(const std::string& flag, T& target, uint64_t least, uint64_t most,
             const std::string& help) {
    command_
        .add_option_function<std::string>(
            flag,
            [=, &target](const std::string& text) {
              target = parse_count(flag, text, least, most);
            },
            help)
        ->type_name("N");
  }
  void duration(const std::string& flag, std::optional<double>& target, const std::string& help) {
    command_
        .add_option_function<std::string>(
            flag, [=, &target](const std::string& text) { target = parse_duration(flag, text); },
            help)
        ->type_name("TIME");
  }

  CLI::App& command_;
  Options& options_;
};

[[noreturn]] void refuse_word(const std::string& word, std::string_view what,
                              const std::vector<std::string>& known) {
  const std::string hint = suggestion(word, known);
  throw InputError(
      cat("unknown ", what, " ", quote(word), hint.empty() ? "; see opfuzz --help" : hint));
}

void refuse_extras(const CLI::App& app) {
  std::vector<std::string> commands;
  for (const CLI::App* command : app.get_subcommands({})) commands.push_back(command->get_name());
  for (const std::string& word : app.remaining()) {
    if (word.starts_with('-'))
      throw InputError(cat(quote(word), " must come after a command; see opfuzz --help"));
    if (app.get_parent() != nullptr && suggestion(word, commands).empty())
      throw InputError(cat(app.get_name(), " takes ", join(commands, ", "), ", not ", quote(word)));
    refuse_word(word, "command", commands);
  }
  for (const CLI::App* command : app.get_subcommands()) {
    if (!command->get_subcommands({}).empty()) {
      refuse_extras(*command);
      continue;
    }
    std::vector<std::string> flags;
    for (const CLI::Option* option : command->get_options()) flags.push_back(option->get_name());
    for (const std::string& word : command->remaining()) {
      if (word == "--") continue;
      if (!word.starts_with('-'))
        throw InputError(
            cat(command->get_name(), " takes one path, so ", quote(word), " is one too many"));
      refuse_word(word.substr(0, word.find('=')), cat("option of ", command->get_name()), flags);
    }
  }
}

void require_corpus_options(const Options& options) {
  using Command = Options::Command;
  if (options.command == Command::merge && (options.operands.empty() || options.out.empty()))
    throw InputError("corpus merge needs at least one path, and --out DIR");
  if (options.command == Command::minimise &&
      (options.operands.empty() || options.out.empty() != options.in_place))
    throw InputError("corpus minimise needs at least one path, and either --out DIR or --in-place");
  if (options.command != Command::accept) return;
  if (options.operands.empty())
    throw InputError("corpus accept needs a run's folder, a finding's folder or an id");
  if (options.reason.empty())
    throw InputError("corpus accept needs --reason TEXT, which says why the finding may stay");
  if (options.known.size() != 1 || options.known[0].empty())
    throw InputError("corpus accept needs one --known DIR, the folder of your known findings");
}

void settle_python(Options& options) {
  const std::string& backend = options.compile_backend;
  if (!backend.empty() && std::ranges::count(kCompileBackends, backend) == 0)
    throw InputError(
        cat("--backend takes ", join(kCompileBackends, ", "), ", not ", quote(backend)));
  const auto needs_python = [](const std::string& name) {
    return name == "wrapper" || name == "compile";
  };
  const auto is_pythons = [](const std::string& word) { return word.starts_with("nn_init::"); };
  options.python = options.python || !options.modules.empty() || !options.wrappers.empty() ||
                   !backend.empty() || std::ranges::any_of(options.properties, needs_python) ||
                   std::ranges::any_of(options.operands, is_pythons);
}

}  // namespace

Options parse_options(int argc, const char* const* argv) {
  using Command = Options::Command;
  Options options;
  CLI::App app("Finds wrong answers in tensor operators, and writes a repro for each.", "opfuzz");
  app.set_version_flag("--version", "opfuzz " OPFUZZ_VERSION);
  app.allow_extras();
  app.require_subcommand(0, 1);
  CLI::App* parent = &app;
  const auto add = [&](Command command, const std::string& name, const std::string& help,
                       const std::string& operand, const std::string& operand_help) -> CLI::App& {
    CLI::App* added =
        parent->add_subcommand(name, help)->allow_extras()->callback([&options, command] {
          options.command = command;
        });
    added->add_option(operand, options.operands, operand_help)->type_name("");
    return *added;
  };
  const std::string operators =
      "add, aten::add.Tensor, mylib::* (default: the loaded libraries, or all of ATen)";
  Flags(add(Command::run, "run", "Fuzz operators", "OPERATOR", operators), options).add_fuzzing();
  Flags(add(Command::replay, "replay", "Check saved cases again", "PATH",
            "Case files, libFuzzer inputs, and folders and zips of them"),
        options)
      .add_checking();
  Flags(add(Command::shrink, "shrink", "Find the smallest case that fails the same way", "PATH",
            "A case file or a libFuzzer input"),
        options)
      .add_checking();
  Flags(add(Command::list, "list", "Show operators, their variants and the properties that apply",
            "OPERATOR", operators),
        options)
      .add_listing();
  Flags(add(Command::report, "report", "Merge runs and shards, and write the report again", "DIR",
            "The --out folders of runs"),
        options)
      .add_reporting();
  parent = app.add_subcommand("corpus", "Merge and minimise corpora, and accept findings as known");
  parent->allow_extras()->require_subcommand(0, 1);
  const std::string sources = "Corpora: folders, zips, case files and libFuzzer inputs";
  Flags(add(Command::merge, "merge", "Add corpora to one, without duplicates", "PATH", sources),
        options)
      .add_merging();
  CLI::App& minimise =
      add(Command::minimise, "minimise", "Keep only the cases that it takes to reach every block",
          "PATH", sources);
  Flags(*minimise.alias("minimize"), options).add_minimising();
  Flags(add(Command::accept, "accept", "Make findings known, so that they fail no run", "FINDING",
            "A run's folder, a finding's folder, or an id"),
        options)
      .add_accepting();
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return {};
  } catch (const CLI::ParseError& error) {
    throw InputError(one_line(error.what()));
  }
  refuse_extras(app);
  if (options.command == Command::none) {
    throw InputError(parent->parsed()
                         ? "corpus needs merge, minimise or accept; see opfuzz corpus --help"
                         : "a command is needed: run, replay, shrink, list, corpus or report; see "
                           "opfuzz --help");
  }
  require_corpus_options(options);
  settle_python(options);
  if (options.command == Command::replay && options.operands.empty())
    throw InputError("replay needs at least one path");
  if (options.command == Command::report && options.operands.empty())
    throw InputError("report needs at least one run's folder");
  if (options.command == Command::shrink && options.operands.size() != 1)
    throw InputError("shrink needs exactly one path");
  for (const std::string& word : options.disabled) {
    if (std::ranges::count(kCanBeDisabled, word) == 0)
      throw InputError(cat("--disable takes ", join(kCanBeDisabled, ", "), ", not ", quote(word)));
  }
  if (!options.entered_file.empty() && std::ranges::count(options.disabled, "coverage") > 0)
    throw InputError("--entered needs coverage, which --disable turns off");
  // A replay must not write over the report and the findings that it was pointed at.
  if (options.out.empty() && options.command <= Command::shrink)
    options.out = options.command == Command::run ? "opfuzz-out" : "opfuzz-replay";
  std::ranges::sort(options.devices);
  options.devices.erase(std::unique(options.devices.begin(), options.devices.end()),
                        options.devices.end());
  return options;
}

}  // namespace opfuzz
