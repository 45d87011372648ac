#include "engine/launch.hpp"

#include "util/error.hpp"
#include "util/text.hpp"

namespace assay::engine {

namespace {

/// Ollama refuses `--port`. Its dialect cannot be known before it runs, so this goes by the command.
bool takes_port_flag(const ArmSpec& arm) {
  const auto is_ollama = [](const std::string& word) { return fs::path(word).filename() == "ollama"; };
  return lower(arm.engine) != "ollama" && arm.command.back() != "serve" &&
         std::ranges::none_of(arm.command, is_ollama);
}

void set_port_flag(std::vector<std::string>& command, const std::string& port) {
  bool found = false;
  for (std::size_t i = 1; i < command.size(); ++i) {
    if (command[i - 1] == "--port" || command[i].starts_with("--port=")) {
      command[i] = command[i - 1] == "--port" ? port : "--port=" + port;
      found = true;
    }
  }
  if (!found) {
    command.insert(command.end(), {"--port", port});
  }
}

} // namespace

ArmSpec with_port(ArmSpec arm, int port) {
  const std::string number = std::to_string(port);
  bool placed = false;
  const auto place = [&](std::string& text) {
    placed = placed || contains(text, "{port}");
    text = replace_all(text, "{port}", number);
  };
  std::ranges::for_each(arm.command, place);
  for (auto& [name, value] : arm.env) {
    place(value);
  }
  if (!placed) {
    arm.env["OLLAMA_HOST"] = "127.0.0.1:" + number;
    arm.env["LLAMA_ARG_PORT"] = number;
    if (takes_port_flag(arm)) {
      set_port_flag(arm.command, number);
    }
  }
  std::ranges::for_each(arm.stop, place);
  return arm;
}

Environment environment_of(const ArmSpec& arm) {
  Environment environment = arm.env;
  environment.merge(current_environment());
  return environment;
}

fs::path program_of(const ArmSpec& arm, const std::vector<std::string>& words, const fs::path& directory) {
  const std::string& name = words.at(0);
  const bool is_path = contains(name, "/");
  const auto program = find_program(is_path ? (directory / name).string() : name, environment_of(arm));
  if (!program) {
    throw UsageError("arm {}: {} is not {}", arm.name, in_quotes(name, 300),
                     is_path ? "an executable file" : "a program on PATH");
  }
  return program->lexically_normal();
}

} // namespace assay::engine
