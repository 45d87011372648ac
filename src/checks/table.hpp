#pragma once

// The one table of checks. A row holds all that is policy about a check, and table.cpp has the rows.

#include "checks/context.hpp"
#include "protocol/row.hpp"

#include <span>

namespace assay::checks {

struct Arm;
struct Case;

/// Lists the cases that apply to an arm. Confirming, shrinking and comparing them is the same for all checks.
using CaseList = std::vector<Case>(const Arm&, const Context&);

/// A procedure sends its own probes and judges them itself.
using Procedure = Task<Rows>(Context&);

/// Describes how a check is answered. A row with neither is answered by the procedure of the row above it.
struct Method {
  Method() = default;
  Method(CaseList& list) : cases(list) {}
  Method(Procedure& procedure) : run(procedure) {}

  CaseList* cases = nullptr;
  Procedure* run = nullptr;
};

/// Describes what a check needs besides an arm.
enum class Need { nothing, baseline, profile, traffic };

/// Describes the kind of model that a check applies to.
enum class Model { text, any, vision };

/// Says what a check does on an arm that runs the mirror, or that has a twin.
enum class OnMirror {
  left_out,   ///< It needs a real model, so it does not run on the mirror.
  runs,       ///< It runs on whatever model the arm has.
  preferred,  ///< It runs on the twin, if there is one.
  superseded, ///< It coaxes a real model, so it runs only where there is no mirror, or if it is named.
};

/// A stage ends before the next begins, except that the checks of `search`, `parity`, `speed` and `behaviour`
/// take turns. Engines are ended before `after_exit`, so that their logs are whole.
enum class Stage { start, search, parity, speed, behaviour, review, end, after_exit };

/// A quick comparison asks only the first and the last case of a check whose cost is high.
enum class Cost { low, high };

/// Describes when a check that has no answer stands in the way of a pass.
enum class Required {
  by_id,       ///< Only if it is named by its id. Most arms cannot answer it.
  if_relevant, ///< As `by_group`, but as `by_id` for a model that it does not apply to.
  by_group,    ///< If it or its group is required.
  always,      ///< Wherever it applies.
};

/// Raise this when `run_cases` or a relation would judge the same observations differently.
constexpr int k_case_judge_version = 8;

struct Policy {
  Need needs = Need::nothing;
  Model model = Model::text;
  OnMirror on_mirror = OnMirror::left_out;
  Stage stage = Stage::behaviour;
  /// Checks with lower values run first. A check that finds more real regressions per second gets a lower
  /// value.
  int priority = 4;
  Cost cost = Cost::low;
  Depth min_depth = Depth::quick;
  Required required = Required::by_group;
  /// True if it may harm a server. One that is given by URL then gets it only with `--disruptive`.
  bool disruptive = false;
  /// True if it is about carrying out the run, so that passing it answers nothing that the user asked.
  bool housekeeping = false;
  /// True if it runs for every arm. It is then shown only if it is wanted or does not pass.
  bool always_runs = false;
  /// True if one launch of each arm under heavy use answers it.
  bool heavy_use = false;
  /// This is set for a check that a step selects by its keys, and not by name.
  bool (*applies)(const Item&) = nullptr;
  /// Raise this when the procedure would judge the same observations differently.
  int judge_version = 1;
};

/// A question is one row of the table.
struct Question {
  std::string_view id;
  std::string_view text;
  Method method;
  Policy policy;
};

std::span<const Question> all_questions();

/// An id that has no row, such as one that a report adds, has the policy of its group's first row.
const Policy& policy_of(std::string_view id);

} // namespace assay::checks
