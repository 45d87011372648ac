#pragma once

// A task as data. docs/scenarios.md describes its file.

#include "base/record.hpp"
#include "config/toml.hpp"

namespace assay {

/// By path within the workspace.
using Files = std::map<std::string, std::string>;

/// What an agent did: the files that it wrote, a command that it then ran, and its last reply.
struct Solution {
  Files files;
  std::string run;
  std::string reply;
};
ASSAY_RECORD(Solution, files, run, reply)

/// What a judge is shown and asked. Scores under different rubrics are never pooled.
struct Rubric {
  std::string artifact; ///< A file, or empty for the last reply.
  std::map<std::string, std::string> axes;
};
ASSAY_RECORD(Rubric, artifact, axes)

struct Scenario {
  std::string name;
  std::vector<std::string> suites;
  std::vector<std::string> prompts; ///< Each is sent when the model has finished with the one before.
  std::vector<std::string> tools;
  std::vector<std::string> needs; ///< Programs, in the sandbox.
  Files files;
  std::string setup;
  Files hidden; ///< Laid over a copy of the workspace, for the graders.
  std::vector<Json> checks;
  int turns = 16;
  int tokens = 8000;
  Seconds timeout{30};              ///< Of each command.
  std::vector<std::string> command; ///< An outside program, in place of the agent loop.
  std::string drawing;              ///< One of the vision tasks, in place of prompts and checks.
  std::optional<Solution> solution;
  std::vector<Solution> spoiled;
  std::optional<Rubric> rubric;

  bool has_check(std::string_view key) const;
  bool needs_sandbox() const;
};
ASSAY_RECORD(Scenario, name, suites, prompts, tools, needs, files, setup, hidden, checks, turns, tokens,
             timeout, command, drawing, solution, spoiled, rubric)

using Scenarios = std::vector<Scenario>;

extern const std::vector<std::string> k_tool_names;

/// A name that can stand in a folder's. Throws UsageError.
std::string read_name(const TomlValue& value);

/// The `[[scenarios]]` of a file. Throws UsageError.
Scenarios read_scenarios(const TomlValue& list);

/// The four suites of tasks, the vision tasks, and the quick suite of this seed.
Scenarios shipped_scenarios(std::int64_t seed);

/// Short questions with no tools, each graded by several checks.
Scenarios quick_suite(std::int64_t seed);

} // namespace assay
