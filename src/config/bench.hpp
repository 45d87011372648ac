#pragma once

// What `bench`, `tune` and `import` ask of a step.

#include "config/arm.hpp"

namespace assay {

/// One shape of load.
struct Cell {
  int prompt = 0; ///< Fresh tokens, about.
  int depth = 0;  ///< Tokens before them that the cache already holds.
  int concurrency = 1;
  std::optional<double> rate; ///< Requests a second, at Poisson times, in place of a concurrency.

  bool is_alone() const { return concurrency == 1 && !rate; }
  /// Such as "512 tokens at depth 4096, 4 at once".
  std::string label() const;
};
ASSAY_RECORD(Cell, prompt, depth, concurrency, rate)

/// One metric of one arm against its baseline, round by round, as another tool measured it.
struct ImportedSeries {
  std::string model;
  std::string label;
  std::string metric;
  std::string base_arm;
  std::string arm;
  std::vector<double> base;
  std::vector<double> null; ///< Empty if there was no null arm.
  std::vector<double> candidate;
  int left_out = 0; ///< Rounds that failed, or lack an arm.
};
ASSAY_RECORD(ImportedSeries, model, label, metric, base_arm, arm, base, null, candidate, left_out)

struct Bench {
  std::vector<std::string> others; ///< The arms after the step's `base` and `arm`.
  std::vector<int> prompts;        ///< Empty for the depth's own.
  std::vector<int> depths;
  std::vector<int> concurrencies;
  std::vector<double> rates;
  std::optional<int> tokens;
  std::optional<int> requests; ///< For each arm, cell and round.
  bool is_control = false;     ///< The model is one that the change should not touch.
  std::vector<ImportedSeries> imported;

  /// Whether a row must say which arm it is about.
  bool has_several_candidates() const {
    return !others.empty() || std::ranges::any_of(imported, [&](const ImportedSeries& series) {
      return series.arm != imported[0].arm;
    });
  }
};
ASSAY_RECORD(Bench, others, prompts, depths, concurrencies, rates, tokens, requests, is_control, imported)

/// A variable, or a flag if it opens with `-`.
struct Knob {
  std::string name;
  std::vector<std::string> also;    ///< The other flags and variables that set the same thing.
  std::optional<std::string> start; ///< What the arm sets it to itself.
  std::vector<std::string> values;  ///< The others to try, the safest first.
};
ASSAY_RECORD(Knob, name, also, start, values)

/// For each knob, 0 for as the arm has it, or else one more than the index of its value.
using Levels = std::vector<int>;

struct TunedModel {
  std::string label;
  bool is_control = false;
  std::vector<std::string> arms; ///< One for each of the grid's settings.
  std::string default_arm;       ///< With every knob unset, if the arm itself sets one.
};
ASSAY_RECORD(TunedModel, label, is_control, arms, default_arm)

enum class Goal { request, decode, prefill };
ASSAY_NAMES(Goal, "request", "decode", "prefill")

struct Tuning {
  std::vector<Knob> knobs;
  std::vector<Levels> grid; ///< The first is the arm as it was given.
  std::vector<TunedModel> models;
  Goal goal = Goal::request;
  std::optional<std::int64_t> max_memory;
  std::string defaults; ///< The file to write the rule in.
  std::string engine;
  bool by_family = false;
  std::vector<std::string> measured_on;
  std::vector<std::string> applies_to;

  /// The knobs that have a value at these levels.
  std::vector<std::pair<std::string, std::string>> settings(const Levels& levels) const;
  /// Such as "-t 8 -ub 512", or "the default".
  std::string label(const Levels& levels) const;
};
ASSAY_RECORD(Tuning, knobs, grid, models, goal, max_memory, defaults, engine, by_family, measured_on,
             applies_to)

/// Throws UsageError for a load past the limits.
void validate_load(const Bench& bench);

} // namespace assay
