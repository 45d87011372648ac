#pragma once

// These types describe a campaign as its run stores it, so they lie below features/campaign, which reads and
// runs it.

#include "base/record.hpp"
#include "config/plan.hpp"

namespace assay {

/// Maps paths within the workspace to contents.
using Files = std::map<std::string, std::string>;

/// Describes an agent's work: the files that it wrote, a command that it then ran, and its last reply.
struct Solution {
  Files files;
  std::string run;
  std::string reply;
};
ASSAY_RECORD(Solution, files, run, reply)

/// Says what a judge is shown and asked. Scores under different rubrics are never pooled.
struct Rubric {
  std::string artifact; ///< It names a file, or is empty for the last reply.
  std::map<std::string, std::string> axes;
};
ASSAY_RECORD(Rubric, artifact, axes)

struct Scenario {
  std::string name;
  std::vector<std::string> suites;
  std::vector<std::string> prompts; ///< Each is sent when the model has finished with the one before.
  std::vector<std::string> tools;
  std::vector<std::string> needs; ///< These programs must be in the sandbox.
  Files files;
  std::string setup;
  Files hidden; ///< These are written over a copy of the workspace, for the graders.
  std::vector<Json> checks;
  int turns = 16;
  int tokens = 8000;
  Seconds timeout{30};              ///< It applies to each command.
  std::vector<std::string> command; ///< This outside program replaces the agent loop.
  std::string drawing;              ///< This vision task replaces the prompts and checks.
  std::optional<Solution> solution;
  std::vector<Solution> spoiled;
  std::optional<Rubric> rubric;

  bool has_check(std::string_view key) const;
  bool needs_sandbox() const;
};
ASSAY_RECORD(Scenario, name, suites, prompts, tools, needs, files, setup, hidden, checks, turns, tokens,
             timeout, command, drawing, solution, spoiled, rubric)

using Scenarios = std::vector<Scenario>;

/// Holds the settings for the arm of the same name.
struct Target {
  std::string name;
  Json options; ///< It holds "think", and sampling options by llama-server's names.
};
ASSAY_RECORD(Target, name, options)

/// Identifies one planned trial.
struct TrialCell {
  std::string target;
  std::string suite;
  std::string scenario;
  int repetition = 0;

  std::string name() const { return fmt::format("r{}-{}-{}-{}", repetition, target, suite, scenario); }
  auto operator<=>(const TrialCell&) const = default;
};
ASSAY_RECORD(TrialCell, target, suite, scenario, repetition)

/// Holds all that decides what a campaign asks, besides its arms. It is frozen when the campaign begins.
struct Campaign {
  std::string title;
  std::vector<Target> targets;
  std::string baseline; ///< No other target may be worse than this one.
  std::vector<std::string> suites;
  Scenarios scenarios;
  int repetitions = 3;
  int repairs = 0; ///< Failed checks are shown to the model this many times.
  bool repeats_moved = true;
  /// Repeats must confirm a loss. Older campaigns lack it, and keep their verdicts.
  bool confirms_losses = false;
  Seconds stall{300};
  std::int64_t keep_free = std::int64_t{2} << 30U;

  /// Returns the cells in the order in which they are run: by repetition, then by scenario, with the targets
  /// rotated. A shard has every target's trial of each of its scenarios and repetitions, so pairs share a
  /// host.
  std::vector<TrialCell> cells(Shard shard = {}) const;

  /// Each throws Error for a name that it lacks.
  const Scenario& scenario(const std::string& name) const;
  const Target& target(const std::string& name) const;
};
ASSAY_RECORD(Campaign, title, targets, baseline, suites, scenarios, repetitions, repairs, repeats_moved,
             confirms_losses, stall, keep_free)

} // namespace assay
