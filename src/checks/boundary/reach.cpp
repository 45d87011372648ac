// An arm that forgets or misplaces distant tokens does so on every path, and past the prompts of parity.

#include "base/stats/summary.hpp"
#include "checks/common/agreement.hpp"
#include "checks/common/cases.hpp"
#include "checks/groups.hpp"
#include "checks/thrift.hpp"
#include "generate/prose.hpp"

namespace assay::checks {

namespace {

constexpr int k_near_words = 60;
constexpr Seconds k_slowest_token{0.02};
/// Parity has shorter ones.
constexpr int k_least_tokens = 800;
/// Rounding builds up over a long sum.
constexpr double k_least_shift = 0.02;
/// Arms that differ on a short prompt as well are parity's concern.
constexpr double k_times_the_near_shift = 10;

Task<Finding> read_near_and_far(Trial& trial) {
  const Arm& arm = trial.arm;
  const auto request_of = [&](int words) {
    return agreement_request(arm, arm.prompt(Recall(trial.random, words).text()));
  };
  const Reply near = co_await trial.answer(request_of(k_near_words));
  trial.forget();
  const int words = trial.size * k_near_words / std::max(near.usage.prompt_tokens.value_or(0), k_near_words);
  const Reply far = co_await trial.ask(request_of(words));
  if (far.overflowed()) {
    co_return skipped("not_applicable", "the prompt does not fit the context");
  }
  Trial::require_answer(far);
  Finding finding = passed("a long prompt is answered");
  const double limit = co_await measure_limit(trial.context, arm);
  finding.evidence = Json::object({{"near", to_json(near)}, {"far", to_json(far)}, {"limit", limit}});
  co_return finding;
}

void compare_arms(const Finding& base, Finding& candidate) {
  if (candidate.status != Status::pass) {
    return;
  }
  const auto shifts_of = [&](const char* prompt) {
    return base.status != Status::pass ? std::vector<double>()
                                       : trace_of({}, from_json<Reply>(base.evidence[prompt]),
                                                  from_json<Reply>(candidate.evidence[prompt]))
                                             .shifts();
  };
  const std::vector<double> near = shifts_of("near");
  const std::vector<double> far = shifts_of("far");
  if (near.empty() || far.empty()) {
    candidate = skipped("not_applicable", "the arms gave no log-probabilities for the same tokens");
    return;
  }
  const double shift = stats::mean(far);
  const double limit = std::max({k_least_shift, base.evidence["limit"].number().value_or(0),
                                 k_times_the_near_shift * stats::mean(near)});
  const std::string seen =
      fmt::format("a shift of {:.2g} nats after {} tokens, where noise allows {:.2g}", shift,
                  from_json<Reply>(base.evidence["far"]).usage.prompt_tokens.value_or(0), limit);
  candidate = shift <= limit
                  ? passed(seen)
                  : failed("differs", "the baseline's reply to a long prompt, as to a short one", seen,
                           "The window, the mask or the positions are wrong for distant tokens.");
  candidate.data = Json::object({{"kl", shift}, {"limit", limit}});
}

Cases reach_cases(const Arm& arm, const Context& context) {
  const int tokens = std::min(room_in(arm), 2 * longest_prompt(arm, context.depth())) * 7 / 8;
  const bool is_affordable = arm.per_token < k_slowest_token || context.depth() == Depth::deep ||
                             is_named(context.item(), context.check());
  return only_if(is_affordable && tokens >= k_least_tokens && arm.mode(arm.prompt(" ")).top_logprobs > 1,
                 {{.run = read_near_and_far, .size = tokens, .versus = compare_arms}});
}

} // namespace

Checks reach_checks() {
  Check check = case_check("boundary.reach", "Do both arms answer a very long prompt alike?", reach_cases);
  check.needs_base = true;
  return {check};
}

} // namespace assay::checks
