#pragma once

#include "base/environment.hpp"
#include "base/record.hpp"

namespace assay {

/// Says what the mirror does for a launched arm.
enum class MirrorUse {
  none,
  twin, ///< The command is also launched with a mirror like its model.
  only, ///< The command names no model, and gets the mirror.
};
ASSAY_NAMES(MirrorUse, "none", "twin", "only")

/// Describes one way to run a model: a command with its environment, or the URL of a running server. A plan's
/// other commands use this type too.
struct ArmSpec {
  std::string name;
  std::vector<std::string> command;
  Environment env;
  std::vector<std::string> unset; ///< Variables that it does not inherit.
  std::string directory;          ///< Where it runs, if not where the plan does.
  std::vector<std::string> stop;  ///< Run to end an engine that can outlive its process.
  std::string url;
  std::string recording; ///< The folder of a run, whose observations answer in place of an engine.
  std::string engine;    ///< Empty to learn the dialect from the server's answers.
  std::string model;
  std::string api_key_env;         ///< The variable that holds the key.
  std::optional<MirrorUse> mirror; ///< A new run chooses it from the command, unless the plan does.

  // These fields say how to inspect a server that assay did not launch.
  std::vector<std::string> via; ///< A prefix that runs a command on its host, such as `ssh studio`.
  std::string container;
  std::string log_file;
  std::vector<std::string> log_command;

  // These fields apply to a program that is run once per request.
  std::optional<bool> benchmark;
  std::string output;                         ///< A pattern that captures a generator's text.
  std::map<std::string, std::string> figures; ///< Patterns that capture numbers, by name.

  bool launched() const { return url.empty() && recording.empty(); }
  bool is_benchmark() const { return benchmark == true; }
  /// True if it takes its prompt on the command line.
  bool is_generator() const;
  bool is_server() const { return !is_benchmark() && !is_generator(); }
};
ASSAY_RECORD(ArmSpec, name, command, env, unset, directory, stop, url, recording, engine, model, api_key_env,
             via, container, log_file, log_command, benchmark, output, figures, mirror)

} // namespace assay
