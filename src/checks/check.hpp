#pragma once

#include "checks/context.hpp"
#include "protocol/row.hpp"

#include <functional>

namespace assay::checks {

struct Question {
  std::string_view id;
  std::string_view text;
};

/// A stage ends before the next begins, except that the three after `start` mingle. Engines
/// are ended before `after_exit`, so that their logs are whole.
enum class Stage { start, parity, speed, behaviour, end, after_exit };

/// How many of the built-in prompts a generator gets, since each costs a launch.
constexpr int k_generator_prompts = 4;

/// One script of probes, and the questions that its observations answer.
struct Check {
  std::vector<Question> questions;
  Stage stage = Stage::behaviour;
  bool needs_base = false;
  bool needs_profile = false;
  int judge_version = 1; ///< Raised when the same observations would be judged otherwise.
  std::function<Task<Rows>(Context&)> run;
  /// For a check that a step calls for by its keys, and not by name.
  std::function<bool(const Item&)> applies;
  /// Run for every arm, though shown only if it is wanted or does not pass.
  bool always = false;

  std::string_view name() const { return questions.front().id; }
};

using Checks = std::vector<Check>;

/// Every check, the most telling first.
const Checks& all_checks();

/// Every group, then every id.
std::vector<std::string> check_names();

/// The checks that the item asks for. That its arms start is always asked.
std::vector<const Check*> checks_of(const Item& item);

/// The check of this name, unless this assay has none.
const Check* check_named(std::string_view name);

/// Lower for a check that finds more of the regressions that engines have shipped, for the time that it
/// takes.
int turn_of(const Check& check);

/// Whether the item asks this question of a check that it runs.
bool asks(const Item& item, const Check& check, std::string_view id);

/// The ids of all that it asks.
std::vector<std::string> questions_of(const Item& item);

/// Throws UsageError for a name that is no id or group.
void validate_names(const std::vector<std::string>& names);

/// Throws UsageError if the item names a check that does not exist or that its arms cannot be put to, or
/// leaves nothing to run. Narrows it to what its arms can be put to, if they are not servers.
void validate_selection(Item& item, const Plan& plan);

/// Runs the check. If a probe goes unanswered and the check does not cope, every question says so.
Task<Rows> run_check(const Check& check, Context& context);

/// The row for a question that a probe's going unanswered left open.
Row unanswered_row(std::string_view id, const Unanswered& unanswered);

} // namespace assay::checks
