// An arm that forgets or misplaces distant tokens does so on every path, and past the prompts of parity.

#include "checks/common/agreement.hpp"
#include "checks/common/cases.hpp"
#include "generate/prose.hpp"
#include "oracle/arm_equivalence/long_context.hpp"

namespace assay::checks {

namespace {

constexpr int k_near_words = 60;
/// Parity covers shorter prompts.
constexpr int k_least_tokens = 800;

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
  finding.evidence = Json::object({{"near", to_json(near)},
                                   {"far", to_json(far)},
                                   {"limit", limit},
                                   {"may_have_experts", arm.facts.has_experts != false}});
  co_return finding;
}

void compare_arms(const Finding& base, Finding& candidate) {
  const auto trace = [&](const char* prompt) {
    return trace_of({}, from_json<Reply>(base.evidence[prompt]),
                    from_json<Reply>(candidate.evidence[prompt]));
  };
  if (candidate.status == Status::pass) {
    candidate =
        oracle::judge_long_context(trace("near"), trace("far"), base.evidence["limit"].number().value_or(0),
                                   base.evidence["may_have_experts"] == Json(true));
  }
}

} // namespace

Cases reach_cases(const Arm& arm, const Context& context) {
  // However slow the arm is, the prompt is longer than those of parity.
  const int affordable =
      std::max(2 * longest_prompt(arm, context.depth()), context.depth() == Depth::quick ? 0 : 1024);
  const int tokens = std::min(room_in(arm), affordable) * 7 / 8;
  return only_if(tokens >= k_least_tokens && arm.mode(arm.prompt(" ")).top_logprobs > 1,
                 {{.run = read_near_and_far, .size = tokens, .compare_with_base = compare_arms}});
}

} // namespace assay::checks
