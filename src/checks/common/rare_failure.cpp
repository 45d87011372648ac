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

bool is_out_of_time(const Finding& finding) {
  return finding.reason == "budget" || finding.reason == "overdue";
}

} // namespace

Task<Finding> confirm_by_rate(Context& context, const Arm& base, const Arm& arm, const Case& subject,
                              Finding first) {
  const Seconds end =
      context.time_used() + by_depth(context.depth(), Seconds(10), Seconds(180), Seconds(1800));
  const bool has_fresh_data = context.plan().arm(context.item().base).recording.empty();
  Finding latest;
  int trials = 0;
  int failures = 0;
  for (int gap = 0;
       has_fresh_data && failures < k_needed_failures && gap < k_longest_gap && context.time_used() < end;) {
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
  for (; failures == k_needed_failures && !base_fails && base_trials < 2 * trials + 2; ++base_trials) {
    const Finding other = co_await attempt(context, base, subject, k_first_trial + base_trials, subject.size);
    if (is_out_of_time(other)) {
      break;
    }
    base_fails = is_repeat(first, other);
  }
  if (base_trials > 0 && !base_fails &&
      stats::excess_rate_p_value(failures, trials, 0, base_trials) < k_significance) {
    latest.summary +=
        fmt::format(", in {} of {} trials and none of {} on the baseline", failures, trials, base_trials);
    latest.data.set("trials", trials).set("failed_trials", failures);
    co_return latest;
  }
  if (first.confirmation != Confirmation::once && (failures < 2 || base_fails)) {
    co_return passed(fmt::format("one outlier, and {} in {} more",
                                 base_fails ? "others on both arms" : "no pattern",
                                 count_of(trials + base_trials, "trial")));
  }
  co_return first;
}

} // namespace assay::checks
