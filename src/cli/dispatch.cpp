#include "cli/verb.hpp"
#include "report/formats.hpp"
#include "util/error.hpp"
#include "util/text.hpp"
#include "util/version.hpp"

#include <CLI/CLI.hpp>

#include <iostream>

namespace assay::cli {

namespace {

constexpr int k_exit_usage = 2;
constexpr int k_exit_no_verdict = 3;

void declare(CLI::App& app, const Verb& verb) {
  CLI::App* command = app.add_subcommand(verb.name, verb.help)->footer(verb.examples);
  for (const auto& [kind, name, placeholder, help] : verb.parameters) {
    if (kind == Parameter::Kind::flag) {
      command->add_flag(name)->description(help)->disable_flag_override();
      continue;
    }
    CLI::Option* option = command->add_option(name)->description(help)->type_name(placeholder)->expected(1);
    option->required(kind == Parameter::Kind::positional || kind == Parameter::Kind::positionals);
    if (kind == Parameter::Kind::positionals) {
      option->expected(1, -1)->allow_extra_args();
    }
    if (kind == Parameter::Kind::values) {
      option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    }
  }
  command->add_flag("--json")->description("Print one JSON object")->disable_flag_override();
}

int parse_and_run(const std::vector<Verb>& verbs, const std::vector<std::string>& words) {
  CLI::App app("Tells whether a build of an LLM engine is safe to ship on this machine.", "assay");
  app.set_version_flag("--version", fmt::format("assay {}", version()));
  app.footer("Exit codes: 0 pass, 1 fail, 2 bad usage or input, 3 no verdict.");
  app.require_subcommand(1);
  app.get_formatter()->enable_footer_formatting(false);
  std::vector<std::string> names;
  for (const Verb& verb : verbs) {
    declare(app, verb);
    names.push_back(verb.name);
  }
  if (words.empty() || (!words[0].starts_with('-') && !has(names, words[0]))) {
    throw words.empty()
        ? UsageError("name a command: {}; see assay --help", join(names, ", "))
        : UsageError("no command is called {}{}", in_quotes(words[0]), suggestion(words[0], names));
  }
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::Success& success) {
    return app.exit(success);
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}; see assay {}--help", error.what(), has(names, words[0]) ? words[0] + " " : "");
  }
  const CLI::App* command = app.get_subcommands().front();
  std::map<std::string, std::vector<std::string>> values;
  for (const CLI::Option* option : command->get_options()) {
    if (option->count() > 0) {
      values[option->get_name()] = option->results();
    }
  }
  return std::ranges::find(verbs, command->get_name(), &Verb::name)->run(Arguments(std::move(values)));
}

int report_error(const std::vector<std::string>& words, const std::exception& error, int code) {
  std::cerr << "assay: " << printable(error.what()) << '\n';
  if (has(words, "--json")) {
    Json json = Json::object({{"schema", report::k_json_schema},
                              {"command", words[0].starts_with('-') ? "" : words[0]},
                              {"error", error.what()}});
    if (code == k_exit_no_verdict) {
      json.set("verdict", "unresolved").set("complete", false).set("checks", Json::array());
    }
    std::cout << json.dump(2) << '\n';
  }
  return code;
}

} // namespace

int dispatch(const std::vector<std::string>& words) {
  try {
    return parse_and_run({compare_verb(), check_verb(), run_verb(), report_verb(), resume_verb()}, words);
  } catch (const UsageError& error) {
    return report_error(words, error, k_exit_usage);
  } catch (const std::exception& error) {
    return report_error(words, error, k_exit_no_verdict);
  }
}

} // namespace assay::cli
