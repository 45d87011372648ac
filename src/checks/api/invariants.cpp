#include "oracle/invariants.hpp"
#include "checks/api/review.hpp"
#include "checks/common/confirmation.hpp"

namespace assay::checks {

namespace {

/// A fault that depends on timing need not show each time that its episode is sent.
constexpr int k_replays = 3;

Task<Review> review_of(Context& context, std::string arm) {
  const auto step = &context.item() - context.plan().items.data();
  Probe probe = Probe::in_turn(arm, {{.action = Action::review, .texts = {std::to_string(step)}}});
  probe.despite_budget = true;
  const Observation observation = co_await context.observe(probe);
  co_return from_json<Review>(observation.replies.at(0).review);
}

/// Sends the episode that showed the violation again.
Task<Finding> replay(Trial& trial, const oracle::Invariant* invariant, const Violation* violation) {
  Probe probe = violation->episode.probes.at(0);
  std::ranges::for_each(probe.waves, [&](Wave& wave) { wave.arm = trial.arm.name; });
  for (int i = 0; i < k_replays; ++i) {
    trial.forget();
    co_await trial.observe(probe);
    if (Finding finding = oracle::judge(*invariant, trial.episode);
        has(finding.signature, violation->signature)) {
      co_return std::move(finding).with_signature({violation->signature});
    }
  }
  co_return passed("the replies keep it");
}

bool shows(const Review& review, const Violation& violation) {
  return std::ranges::any_of(review.violations, [&](const Violation& own) {
    return own.invariant == violation.invariant && own.signature == violation.signature;
  });
}

/// Returns the violation to report, which is one that the baseline lacks if there is any.
const Violation* choose(const Review& own, const Review& base, std::string_view invariant) {
  const Violation* chosen = nullptr;
  const auto rank = [&](const Violation& violation) {
    return std::pair(violation.reported_by.empty(), !shows(base, violation));
  };
  for (const Violation& violation : own.violations) {
    if (violation.invariant == invariant && (chosen == nullptr || rank(violation) > rank(*chosen))) {
      chosen = &violation;
    }
  }
  return chosen;
}

Task<Row> invariant_row(Context& context, const oracle::Invariant& invariant, const Review& own,
                        const Review& base) {
  const Item& item = context.item();
  const Violation* violation = choose(own, base, invariant.name);
  const Case subject{std::string(invariant.name), with(replay, &invariant, violation)};
  if (violation == nullptr) {
    co_return row_of(context.check(), subject,
                     passed(fmt::format("it holds in all {} replies", own.replies)));
  }
  if (!violation->reported_by.empty()) {
    co_return row_of(context.check(), subject,
                     skipped("optional", violation->reported_by + " judges the replies that break it"));
  }
  Finding seen = oracle::judge(invariant, violation->episode).with_signature({violation->signature});
  seen.failure.waves = violation->episode.sent();
  seen.summary += fmt::format(", in {} of {} replies", violation->count, own.replies);
  if (shows(base, *violation)) {
    co_return row_against(context.check(), subject, seen, seen);
  }
  const Arm arm = co_await probe_capabilities(context, item.arm);
  const Finding again = co_await attempt(context, arm, subject, 0, 0);
  if (again.reason == "budget") {
    co_return row_of(context.check(), subject, left_unconfirmed(seen));
  }
  if (!again.fails()) {
    seen.status = Status::unresolved;
    seen.reason = "unconfirmed";
    seen.summary += "; sending it again did not show it";
    seen.data.set("trials", 1 + k_replays).set("failed_trials", 1);
  }
  if (!item.compares()) {
    co_return row_of(context.check(), subject, seen);
  }
  // A recorded baseline cannot be asked again, but it was sent the same requests and kept the invariant.
  Finding before;
  if (context.plan().arm(item.base).recording.empty()) {
    const Arm base_arm = co_await probe_capabilities(context, item.base);
    before = co_await attempt(context, base_arm, subject, 0, 0);
  }
  co_return row_against(context.check(), subject, before, seen);
}

} // namespace

Task<Rows> check_invariants(Context& context) {
  const Item& item = context.item();
  // Where a user runs only this check, there would otherwise be no reply to judge.
  co_await probe_capabilities(context, item.arm);
  const Review own = co_await review_of(context, item.arm);
  if (own.replies == 0) {
    co_return Rows{row_of(context.check(), {}, skipped("not_applicable", "the arm generated no text"))};
  }
  Review base;
  if (item.compares() && !own.violations.empty()) {
    base = co_await review_of(context, item.base);
  }
  Rows rows;
  for (const oracle::Invariant& invariant : oracle::invariants()) {
    // Whoever skips the check of an invariant does not want it judged here instead.
    const std::vector<std::string> judges = checks_judging(invariant.name);
    if (judges.empty() || !selects(item.skip, judges[0])) {
      rows.push_back(co_await invariant_row(context, invariant, own, base));
    }
  }
  co_return rows;
}

} // namespace assay::checks
