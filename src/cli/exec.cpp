#include "base/shell.hpp"
#include "cli/execute.hpp"
#include "engines/command_line/output.hpp"
#include "features/tune/defaults.hpp"
#include "model/metadata.hpp"

#include <unistd.h>

#include <cstring>

namespace assay::cli {

namespace {

using Words = std::vector<std::string>;

/// Describes a machine from only the name of its chip or GPU.
gate::Hardware hardware_called(const std::string& name) {
  const std::string plain = gate::plain(name);
  if (plain.starts_with("nvidia") || plain.starts_with("amd")) {
    return {.os = "linux", .gpus = {name}};
  }
  gate::Hardware hardware{
      .os = "macos", .architecture = "arm64", .cpu = plain.starts_with("apple") ? name : "Apple " + name};
  if (!hardware.apple_generation()) {
    throw UsageError(R"(--hardware: {} is not such as "Apple M4 Max" or "NVIDIA H200")", in_quotes(name));
  }
  return hardware;
}

/// Returns an empty family if the model cannot be read, and leaves the engine to report the error.
std::string family_in(const Words& command) {
  try {
    const std::string model = engine::model_named_by({.command = command});
    return model.empty() ? "" : model::read_metadata(model).family;
  } catch (const Error&) {
    return {};
  }
}

/// The rules' flags go before the operator's, so the operator's win even under an alias that no rule knows.
Words with_flags(Words command, const std::vector<gate::Decision>& decisions) {
  Words flags;
  for (const gate::Decision& decision : decisions) {
    if (decision.applies && decision.name.starts_with('-')) {
      flags.insert(flags.end(), {decision.name, decision.value});
      flags.resize(flags.size() - (decision.value.empty() ? 1 : 0));
    }
  }
  const auto engine = command.begin() + static_cast<std::ptrdiff_t>(gate::engine_in(command).second);
  command.insert(
      std::find_if(engine, command.end(), [](const std::string& word) { return word.starts_with('-'); }),
      flags.begin(), flags.end());
  return command;
}

std::string systemd_word(const std::string& word, bool is_argument) {
  const std::string quoted = replace_all(Json(word).dump(), "%", "%%");
  return is_argument ? replace_all(quoted, "$", "$$") : quoted;
}

std::string lines_for(const std::string& form, const Environment& variables, Words command,
                      bool has_program) {
  if (form != "shell" && form != "systemd") {
    throw UsageError("--print: {} is not shell or systemd", in_quotes(form));
  }
  std::string text;
  for (const auto& [name, value] : variables) {
    text += form == "shell"
                ? fmt::format("export {}={}\n", name, shell_quote(value))
                : fmt::format("Environment={}\n", systemd_word(fmt::format("{}={}", name, value), false));
  }
  if (!has_program) {
    return command.empty() ? text : text + "# Flags: " + printable(join_words(command)) + "\n";
  }
  if (form == "shell") {
    return text + "exec " + join_words(command) + "\n";
  }
  command[0] = find_program(command[0], current_environment()).value_or(command[0]).string();
  std::ranges::transform(command, command.begin(),
                         [](const std::string& word) { return systemd_word(word, true); });
  return text + "ExecStart=" + join(command, " ") + "\n";
}

[[noreturn]] void exec_command(Words command, const Environment& variables) {
  for (const auto& [name, value] : variables) {
    setenv(name.c_str(), value.c_str(), 1);
  }
  std::vector<char*> pointers;
  std::ranges::transform(command, std::back_inserter(pointers),
                         [](std::string& word) { return word.data(); });
  pointers.push_back(nullptr);
  execvp(pointers[0], pointers.data());
  throw UsageError("cannot run {}: {}", in_quotes(command[0], 300), std::strerror(errno));
}

int run_exec(const Arguments& arguments) {
  const bool only_prints = arguments.has("--explain") || arguments.has("--print") || arguments.has("--json");
  if (!arguments.has("--defaults") || (arguments.all("COMMAND").empty() && !only_prints)) {
    throw UsageError("usage: assay exec --defaults FILE -- COMMAND...");
  }
  const std::vector<gate::Rule> rules = features::read_defaults(arguments.all("--defaults"));
  const ArmSpec given = arguments.all("COMMAND").empty() ? ArmSpec() : command_of(arguments.all("COMMAND"));
  const bool needs_family =
      std::ranges::any_of(rules, [](const gate::Rule& rule) { return !rule.families.empty(); });
  gate::Situation situation{
      .hardware = arguments.has("--hardware") ? hardware_called(*arguments.get("--hardware"))
                                              : gate::detect_hardware(),
      .engine = arguments.get("--engine").value_or(gate::engine_in(given.command).first),
      .family = arguments.has("--family") || !needs_family ? arguments.get("--family").value_or("")
                                                           : family_in(given.command),
      .arguments = given.command};
  for (const Environment& variables : {current_environment(), given.env}) {
    std::ranges::transform(variables, std::back_inserter(situation.variables),
                           [](const auto& entry) { return entry.first; });
  }
  // A variable in `env NAME=value engine` also counts as set by the operator.
  for (const std::string& word : given.command) {
    if (contains(word, "=")) {
      situation.variables.push_back(word.substr(0, word.find('=')));
    }
  }
  const std::vector<gate::Decision> decisions = gate::decide(rules, situation);
  Environment variables = given.env;
  Json list = Json::array();
  for (const auto& [name, value, applies, why] : decisions) {
    if (applies && !name.starts_with('-')) {
      variables[name] = value;
    }
    list.push(Json::object({{"name", name}, {"value", value}, {"applied", applies}, {"why", why}}));
  }
  const Words command = with_flags(given.command, decisions);
  if (!only_prints) {
    exec_command(command, variables);
  }
  std::string text;
  for (const std::string& line :
       arguments.has("--explain") ? split(trim(gate::explain(decisions)), '\n') : Words()) {
    text += fmt::format("{}{}\n", arguments.has("--print") ? "# " : "",
                        line.empty() ? "There are no rules." : printable(line));
  }
  if (const auto form = arguments.get("--print")) {
    text += lines_for(form->empty() ? "shell" : lower(*form), variables, command, !given.command.empty());
  }
  print(arguments, "exec",
        Json::object({{"settings", list}, {"environment", to_json(variables)}, {"arguments", command}}),
        text);
  return 0;
}

} // namespace

Verb exec_verb() {
  return {"exec",
          "Start an engine with this hardware's defaults",
          "  assay exec --defaults defaults.toml -- llama-server -m model.gguf\n"
          "  assay exec --defaults defaults.toml --explain --hardware 'Apple M5 Max' -- mlxcel-server",
          {{Kind::rest, "COMMAND", "WORD", "The engine's command, after --"},
           {Kind::values, "--defaults", "FILE", "A file of rules; several are merged"},
           {Kind::flag, "--explain", "", "Say what applies and why, and run nothing"},
           {Kind::maybe_value, "--print", "shell|systemd", "Print lines that do the same, and run nothing"},
           {Kind::value, "--engine", "NAME", "The engine, if the command does not show it"},
           {Kind::value, "--family", "NAME", "The model's family, if the command does not show it"},
           {Kind::value, "--hardware", "NAME",
            "Decide for another machine, such as 'Apple M4 Max' or 'NVIDIA H200'"}},
          run_exec};
}

} // namespace assay::cli
