#pragma once

#include "util/process.hpp"
#include "util/record.hpp"

#include <string>
#include <vector>

namespace assay {

/// One way to run a model: a command with its environment, or the URL of a running server.
struct ArmSpec {
  std::string name;
  std::vector<std::string> command;
  Environment env;
  std::vector<std::string> stop; ///< Run to end an engine that can outlive its process.
  std::string url;
  std::string engine; ///< Empty to learn the dialect from the server's answers.
  std::string model;
  std::string api_key_env; ///< The variable that holds the key.

  bool launched() const { return url.empty(); }
};
ASSAY_RECORD(ArmSpec, name, command, env, stop, url, engine, model, api_key_env)

/// Reads an arm as it is typed. Throws UsageError.
ArmSpec parse_arm(const std::string& name, std::string_view text);

/// The arm as it would be typed.
std::string arm_text(const ArmSpec& arm);

} // namespace assay
