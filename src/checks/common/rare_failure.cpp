#include "checks/common/rare_failure.hpp"

#include "base/stats/summary.hpp"
#include "checks/common/confirmation.hpp"

namespace assay::checks {

namespace {

/// These trials have data that no other has.
constexpr int k_first_trial = 100;

/// With twice the trials on the baseline and no failure there, five on the new arm are significant.
constexpr int k_needed_failures = 5;
constexpr double k_significance = 0.01;

/// The test gives up after this many trials with no failure. One in 12 comes sooner with a chance of 96%.
constexpr int k_longest_gap = 36;

/// Fewer failures than this among the further trials make no pattern.
constexpr int k_least_pattern = 2;

/// Returns when a series of trials that starts now must end. A recorded baseline has no fresh data for one.
Seconds end_of_trials(const Context& context) {
  const bool has_fresh_data = context.plan().arm(context.item().base).recording.empty();
  const Seconds allowed = by_depth(context.depth(), Seconds(10), Seconds(180), Seconds(1800));
  return context.time_used() + (has_fresh_data ? allowed : Seconds());
}

} // namespace

Task<Row> row_by_rate(Context& context, const Arm& base_arm, const Arm& arm, const Case& subject,
                      Finding base, Finding first) {
  const Seconds end = end_of_trials(context);
  Finding latest;
  int trials = 0;
  int failures = 0;
  for (int gap = 0; failures < k_needed_failures && gap < k_longest_gap && context.time_used() < end;) {
    context.activity = {"measuring the rate of a rare failure"};
    Finding again = co_await attempt(context, arm, subject, k_first_trial + trials++, subject.size);
    if (is_out_of_time(again)) {
      break;
    }
    ++gap;
    if (is_repeat(first, again)) {
      latest = std::move(again);
      ++failures;
      gap = 0;
    }
  }
  int base_trials = 0;
  bool base_fails = false;
  for (; failures >= k_least_pattern && !base_fails && base_trials < 2 * trials + 2; ++base_trials) {
    Finding other = co_await attempt(context, base_arm, subject, k_first_trial + base_trials, subject.size);
    if (is_out_of_time(other)) {
      break;
    }
    base_fails = is_repeat(first, other);
    if (base_fails) {
      base = std::move(other);
    }
  }
  if (base_trials > 0 && !base_fails &&
      stats::excess_rate_p_value(failures, trials, 0, base_trials) < k_significance) {
    latest.summary +=
        fmt::format(", in {} of {} trials and none of {} on the baseline", failures, trials, base_trials);
    latest.data.set("trials", trials).set("failed_trials", failures);
    co_return row_against(context.check(), subject, base, latest);
  }
  if (first.confirmation != Confirmation::once && (failures < k_least_pattern || base_fails)) {
    co_return row_of(context.check(), subject,
                     passed(fmt::format("one outlier, and {} in {} more",
                                        base_fails ? "others on both arms" : "no pattern",
                                        count_of(trials + base_trials, "trial"))));
  }
  Row row = row_against(context.check(), subject, base, first);
  // As in the search, one or two hangs are shown but are too few to withhold a verdict.
  if (died(first) && failures < k_least_pattern) {
    row.change = Change::none;
  }
  co_return row;
}

bool is_lone_hang(const Finding& finding) {
  return finding.reason == "hung" && finding.data["failed_trials"].number().value_or(1) < 2;
}

Task<Row> row_of_hang(Context& context, const Arm& base_arm, const Arm& arm, const Case& subject,
                      Finding base, Finding hang) {
  const Seconds end = end_of_trials(context);
  for (int trial = 0; trial < k_longest_gap && !died(base) && context.time_used() < end; ++trial) {
    context.activity = {"seeing whether the baseline hangs too"};
    Finding other = co_await attempt(context, base_arm, subject, k_first_trial + trial, subject.size);
    if (is_out_of_time(other)) {
      break;
    }
    if (other.reason == "hung") {
      base = std::move(other);
    }
  }
  if (died(base) || !is_lone_hang(hang)) {
    co_return row_against(context.check(), subject, base, hang);
  }
  hang.status = Status::unresolved;
  hang.reason = "unconfirmed";
  hang.summary += "; that is too seldom to tell the arms apart";
  hang.data.set("trials", hang.data["trials"].number().value_or(1));
  co_return co_await row_by_rate(context, base_arm, arm, subject, base, hang);
}

} // namespace assay::checks
