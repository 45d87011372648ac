#pragma once

// These types hold the settings of `bench`, `tune` and `import` steps.

#include "config/arm.hpp"

namespace assay {

/// One combination of prompt length, context depth and concurrency or rate to measure.
struct Cell {
  int prompt = 0; ///< The approximate number of uncached prompt tokens.
  int depth = 0;  ///< The number of tokens before the prompt that are already cached.
  int concurrency = 1;
  /// If set, requests arrive at Poisson times at this rate per second, and `concurrency` is not used.
  std::optional<double> rate;
  bool is_logged = false; ///< The requests are those of the step's log, and `prompt` is their typical length.

  bool is_alone() const { return concurrency == 1 && !rate; }
  /// Returns text such as "512 tokens at depth 4096, 4 at once".
  std::string label() const;
};
ASSAY_RECORD(Cell, prompt, depth, concurrency, rate, is_logged)

/// Another tool's measurements of one metric for an arm and its baseline, with one value for each round.
struct ImportedSeries {
  std::string model;
  std::string label;
  std::string metric;
  std::string base_arm;
  std::string arm;
  std::vector<double> base;
  std::vector<double> null; ///< This is empty if there was no null arm.
  std::vector<double> candidate;
  int left_out = 0; ///< The number of rounds that failed or lack an arm.
};
ASSAY_RECORD(ImportedSeries, model, label, metric, base_arm, arm, base, null, candidate, left_out)

struct Bench {
  std::vector<std::string> others; ///< Further arms, besides the step's `base` and `arm`.
  std::vector<int> prompts;        ///< Prompt lengths. If this is empty, the plan's depth chooses them.
  std::vector<int> depths;
  std::vector<int> concurrencies;
  std::vector<double> rates;
  std::optional<int> tokens;
  std::optional<int> requests; ///< The number of requests for each arm, cell and round.
  bool is_control = false;     ///< True if the change should not affect this model.
  std::vector<ImportedSeries> imported;

  /// True if several arms are compared with the baseline, so each row must name its arm.
  bool has_several_candidates() const {
    return !others.empty() || std::ranges::any_of(imported, [&](const ImportedSeries& series) {
      return series.arm != imported[0].arm;
    });
  }
};
ASSAY_RECORD(Bench, others, prompts, depths, concurrencies, rates, tokens, requests, is_control, imported)

/// A setting to tune. It is a flag if its name starts with `-`, and otherwise an environment variable.
struct Knob {
  std::string name;
  std::vector<std::string> also;    ///< The other flags and variables that set the same thing.
  std::optional<std::string> start; ///< The value that the arm already gives it.
  std::vector<std::string> values;  ///< The other values to try, safest first.
};
ASSAY_RECORD(Knob, name, also, start, values)

/// Holds one entry for each knob: 0 keeps the arm's own value, and n chooses `values[n - 1]`.
using Levels = std::vector<int>;

struct TunedModel {
  std::string label;
  bool is_control = false;
  std::vector<std::string> arms; ///< One arm for each point of the grid.
  /// The arm with every knob unset. It is needed only if the given arm sets one.
  std::string default_arm;
};
ASSAY_RECORD(TunedModel, label, is_control, arms, default_arm)

enum class Goal { request, decode, prefill };
ASSAY_NAMES(Goal, "request", "decode", "prefill")

struct Tuning {
  std::vector<Knob> knobs;
  std::vector<Levels> grid; ///< The first point is the arm as it was given.
  std::vector<TunedModel> models;
  Goal goal = Goal::request;
  std::optional<std::int64_t> max_memory;
  std::string defaults; ///< The defaults file that receives the rule.
  std::string engine;
  bool by_family = false;
  std::vector<std::string> measured_on;
  std::vector<std::string> applies_to;

  /// Returns the name and value of each knob that is set at these levels.
  std::vector<std::pair<std::string, std::string>> settings(const Levels& levels) const;
  /// Returns text such as "-t 8 -ub 512", or "the default".
  std::string label(const Levels& levels) const;
};
ASSAY_RECORD(Tuning, knobs, grid, models, goal, max_memory, defaults, engine, by_family, measured_on,
             applies_to)

/// Throws UsageError if the load exceeds a limit.
void validate_load(const Bench& bench);

} // namespace assay
