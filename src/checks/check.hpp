#pragma once

#include "checks/context.hpp"
#include "evidence/row.hpp"

#include <functional>

namespace assay::checks {

struct Question {
  std::string_view id;
  std::string_view text;
};

/// Under a budget, a stage ends before the next begins.
enum class Stage { start, parity, speed, behaviour };

/// One script of probes, and the questions that its observations answer.
struct Check {
  std::vector<Question> questions;
  Stage stage = Stage::behaviour;
  bool needs_base = false;
  int judge_version = 1; ///< Raised when the same observations would be judged otherwise.
  std::function<Task<Rows>(Context&)> run;

  std::string_view name() const { return questions.front().id; }
};

using Checks = std::vector<Check>;

/// Every check, the most telling first.
const Checks& all_checks();

/// Every group, then every id.
std::vector<std::string> check_names();

/// The checks that the item asks for. That its arms start is always asked.
std::vector<const Check*> checks_of(const Item& item);

/// Throws UsageError if the item names a check that does not exist, or leaves nothing to run.
void validate_selection(const Item& item);

/// Runs the check. If a probe goes unanswered and the check does not cope, every question says so.
Task<Rows> run_check(const Check& check, Context& context);

/// The row for a question that a probe's going unanswered left open.
Row unanswered_row(std::string_view id, const Unanswered& unanswered);

} // namespace assay::checks
