#pragma once

// A campaign as its run stores it. docs/campaigns.md and docs/scenarios.md describe the files that it comes
// from.

#include "base/record.hpp"
#include "config/plan.hpp"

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

/// An arm of the same name, with its settings.
struct Target {
  std::string name;
  Json options; ///< Sampling, by llama-server's names, and "think".
};
ASSAY_RECORD(Target, name, options)

/// One planned trial.
struct TrialCell {
  std::string target;
  std::string suite;
  std::string scenario;
  int repetition = 0;

  std::string name() const { return fmt::format("r{}-{}-{}-{}", repetition, target, suite, scenario); }
  auto operator<=>(const TrialCell&) const = default;
};
ASSAY_RECORD(TrialCell, target, suite, scenario, repetition)

/// All that decides what a campaign asks, besides its arms. It is frozen when the campaign begins.
struct Campaign {
  std::string title;
  std::vector<Target> targets;
  std::string baseline; ///< A target that no other may be worse than.
  std::vector<std::string> suites;
  Scenarios scenarios;
  int repetitions = 3;
  int repairs = 0; ///< How often failed checks are shown to the model.
  bool repeats_moved = true;
  bool confirms_losses = false; ///< By those repeats. A stored campaign that lacks it keeps its verdict.
  Seconds stall{300};
  std::int64_t keep_free = std::int64_t{2} << 30U;

  /// In the order in which they are run: by repetition, then by scenario, with the targets rotated.
  /// A shard has every target's trial of each of its scenarios and repetitions, so pairs share a host.
  std::vector<TrialCell> cells(Shard shard = {}) const;

  /// Each throws Error for a name that it lacks.
  const Scenario& scenario(const std::string& name) const;
  const Target& target(const std::string& name) const;
};
ASSAY_RECORD(Campaign, title, targets, baseline, suites, scenarios, repetitions, repairs, repeats_moved,
             confirms_losses, stall, keep_free)

} // namespace assay
