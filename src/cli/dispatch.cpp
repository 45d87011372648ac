#include "base/error.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/verb.hpp"
#include "report/formats.hpp"

#include <CLI/CLI.hpp>

#include <iostream>

namespace assay::cli {

namespace {

using Words = std::vector<std::string>;

constexpr int k_exit_usage = 2;
constexpr int k_exit_no_verdict = 3;

/// Finds the verb that the words start with. A verb's name has one word or two.
const Verb* verb_in(const std::vector<Verb>& verbs, const Words& words) {
  const auto found = std::ranges::find_if(verbs, [&](const Verb& verb) {
    const Words name = split(verb.name, ' ');
    return words.size() >= name.size() && std::equal(name.begin(), name.end(), words.begin());
  });
  return found == verbs.end() ? nullptr : &*found;
}

int run_without_verb(const std::vector<Verb>& verbs, const Words& words) {
  Words names;
  std::string list;
  for (const Verb& verb : verbs) {
    list += fmt::format("  {:17}{}\n", names.emplace_back(verb.name), verb.help);
  }
  if (has(words, "--help") || has(words, "-h")) {
    std::cout << "Tells whether a build of an LLM engine is safe to ship on this machine.\n\n"
              << "usage: assay COMMAND [--help]\n       assay --version\n\n"
              << list << "\nExit codes: 0 pass, 1 fail, 2 bad usage or input, 3 no verdict.\n";
    return 0;
  }
  if (has(words, "--version")) {
    std::cout << "assay " << version() << '\n';
    return 0;
  }
  if (words.empty() || words[0].starts_with('-')) {
    throw UsageError("name a command: {}; see assay --help", join(names, ", "));
  }
  const bool has_parts =
      std::ranges::any_of(names, [&](const std::string& name) { return name.starts_with(words[0] + " "); });
  const std::string typed = has_parts && words.size() > 1 ? words[0] + " " + words[1] : words[0];
  throw UsageError("no command is called {}{}", in_quotes(typed), suggestion(typed, names));
}

void declare(CLI::App& app, const Parameter& parameter) {
  const auto& [kind, name, placeholder, help] = parameter;
  if (kind == Kind::flag) {
    app.add_flag(name)->description(help)->disable_flag_override();
    return;
  }
  CLI::Option* option = app.add_option(name)->description(help)->type_name(placeholder)->expected(1);
  option->required(kind == Kind::positional || kind == Kind::positionals);
  if (kind == Kind::positionals || kind == Kind::rest) {
    option->expected(1, -1)->allow_extra_args();
  }
  if (kind == Kind::maybe_value) {
    option->expected(0, 1);
  }
  if (kind == Kind::values || kind == Kind::positionals) {
    option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
}

/// Drops `--` and the words after it if the verb passes those to another program.
Words own_words(const Verb* verb, Words words) {
  if (verb != nullptr && std::ranges::count(verb->parameters, Kind::rest, &Parameter::kind) > 0) {
    words.erase(std::ranges::find(words, "--"), words.end());
  }
  return words;
}

int parse_and_run(const Verb& verb, const Words& words) {
  CLI::App app(verb.help, "assay " + verb.name);
  app.footer(verb.examples);
  app.get_formatter()->enable_footer_formatting(false);
  std::ranges::for_each(verb.parameters, [&](const Parameter& parameter) { declare(app, parameter); });
  declare(app, {Kind::flag, "--json", "", "Print one JSON object"});
  const Words own = own_words(&verb, words);
  try {
    app.parse(std::vector(own.rbegin(), own.rend() - std::ssize(split(verb.name, ' '))));
  } catch (const CLI::Success& success) {
    return app.exit(success);
  } catch (const CLI::ParseError& error) {
    const Words extra = app.remaining();
    const auto flag =
        std::ranges::find_if(extra, [](const std::string& word) { return word.starts_with("--"); });
    if (flag == extra.end()) {
      throw UsageError("{}; see assay {} --help", error.what(), verb.name);
    }
    Words names;
    std::ranges::transform(verb.parameters, std::back_inserter(names), &Parameter::name);
    std::erase_if(names, [](const std::string& word) { return !word.starts_with("--"); });
    const std::string name = flag->substr(0, flag->find('='));
    throw UsageError("{} has no flag {}{}", verb.name, name, suggestion(name, names));
  }
  std::map<std::string, Words> values;
  for (const CLI::Option* option : app.get_options()) {
    if (option->count() > 0) {
      values[option->get_name()] = option->results();
    }
  }
  if (own.size() < words.size()) {
    values[std::ranges::find(verb.parameters, Kind::rest, &Parameter::kind)->name].assign(
        words.begin() + std::ssize(own) + 1, words.end());
  }
  return verb.run(Arguments(std::move(values)));
}

int report_error(const Verb* verb, const Words& words, const std::exception& error, int code) {
  std::cerr << "assay: " << printable(error.what()) << '\n';
  if (has(own_words(verb, words), "--json")) {
    const std::string command = verb != nullptr ? verb->name : (words[0].starts_with('-') ? "" : words[0]);
    Json json =
        Json::object({{"schema", report::k_json_schema}, {"command", command}, {"error", error.what()}});
    if (code == k_exit_no_verdict) {
      json.set("verdict", "unresolved").set("complete", false).set("checks", Json::array());
    }
    std::cout << json.dump(2) << '\n';
  }
  return code;
}

} // namespace

std::vector<Verb> all_verbs() {
  return {compare_verb(),      check_verb(),        fuzz_verb(),
          mirror_verb(),       capture_verb(),      record_verb(),
          run_verb(),          preflight_verb(),    profile_measure_verb(),
          profile_diff_verb(), profile_lint_verb(), bench_verb(),
          tune_verb(),         exec_verb(),         campaign_verb(),
          judge_verb(),        annotate_verb(),     replay_verb(),
          import_verb(),       derive_verb(),       score_verb(),
          bisect_verb(),       report_verb(),       resume_verb(),
          merge_verb(),        publish_verb(),      verify_verb(),
          checks_verb(),       host_verb(),         selftest_verb(),
          completions_verb()};
}

int dispatch(const std::vector<std::string>& words) {
  const std::vector<Verb> verbs = all_verbs();
  const Verb* verb = verb_in(verbs, words);
  try {
    return verb == nullptr ? run_without_verb(verbs, words) : parse_and_run(*verb, words);
  } catch (const UsageError& error) {
    return report_error(verb, words, error, k_exit_usage);
  } catch (const std::exception& error) {
    return report_error(verb, words, error, k_exit_no_verdict);
  }
}

} // namespace assay::cli
