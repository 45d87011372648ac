// Drafts that are seldom accepted change no answer. They only cost speed, and mostly on text that the timed
// requests do not have.

#include "base/stats/summary.hpp"
#include "checks/common/capabilities.hpp"
#include "generate/prose.hpp"

namespace assay::checks {

namespace {

constexpr const char* k_acceptance_id = "speculation.acceptance";
constexpr int k_acceptance_prompts = 12;
constexpr int k_acceptance_tokens = 32;
constexpr double k_acceptance_confidence = 0.99;

/// The new arm must keep this much of the baseline's acceptance.
constexpr double k_least_kept = 0.75;

struct Acceptance {
  double accepted = 0;
  double drafted = 0;
  stats::Sample shares; ///< Each is the share of one reply's tokens that came from drafts.

  double rate() const { return drafted > 0 ? accepted / drafted : stats::mean(shares); }
};

/// Any drafter foresees a passage that repeats.
Request repeating_request(const Arm& arm, stats::Random& random) {
  const std::string passage = prose(random, 30);
  return {.input =
              arm.prompt(fmt::format("{0}\n{0}\n{1}", passage, passage.substr(0, passage.find(' ', 40)))),
          .max_tokens = k_acceptance_tokens};
}

Task<Acceptance> acceptance_of(Context& context, const std::string& arm,
                               const std::vector<Request>& requests) {
  Acceptance result;
  for (const Reply& reply : (co_await context.observe(Probe::in_turn(arm, requests))).replies) {
    const double accepted = reply.usage.accepted_drafts.value_or(0);
    result.accepted += accepted;
    result.drafted += reply.usage.drafted_tokens.value_or(0);
    result.shares.push_back(accepted / std::max(1, reply.usage.completion_tokens.value_or(1)));
  }
  co_return result;
}

} // namespace

Task<Rows> check_acceptance(Context& context) {
  const Arm own = co_await probe_capabilities(context, context.item().arm);
  const Arm base = co_await probe_capabilities(context, context.item().base);
  stats::Random random = context.random("acceptance");
  std::vector<Request> requests{repeating_request(base, random)};
  Row row{.id = k_acceptance_id};
  if (own.facts.engine != base.facts.engine ||
      (co_await acceptance_of(context, base.name, requests)).accepted == 0) {
    row.status = Status::skip;
    row.reason = "not_applicable";
    row.summary = "the baseline accepts no drafts, or the arms do not count them alike";
    co_return Rows{row};
  }
  requests.clear();
  while (std::ssize(requests) < k_acceptance_prompts) {
    requests.push_back(repeating_request(base, random));
  }
  const Acceptance before = co_await acceptance_of(context, base.name, requests);
  const Acceptance after = co_await acceptance_of(context, own.name, requests);
  stats::Sample changes;
  std::ranges::transform(after.shares, before.shares, std::back_inserter(changes), std::minus());
  row.summary = fmt::format(
      "{:.0f}% of drafts are accepted, and give {:.0f}% of the tokens; the baseline has {:.0f}% and {:.0f}%",
      100 * after.rate(), 100 * stats::mean(after.shares), 100 * before.rate(),
      100 * stats::mean(before.shares));
  row.data = Json::object({{"base", before.rate()},
                           {"new", after.rate()},
                           {"base_share", stats::mean(before.shares)},
                           {"new_share", stats::mean(after.shares)}});
  // Longer drafts lower only the rate, and shorter ones only the share.
  if (stats::mean_interval(changes, k_acceptance_confidence).high < 0 &&
      after.rate() < k_least_kept * before.rate() &&
      stats::mean(after.shares) < k_least_kept * stats::mean(before.shares)) {
    row.status = Status::fail;
    row.change = Change::regression;
    row.reason = "fewer_accepted";
    row.headline =
        fmt::format("draft acceptance fell from {:.0f}% to {:.0f}%", 100 * before.rate(), 100 * after.rate());
  }
  co_return Rows{row};
}

} // namespace assay::checks
