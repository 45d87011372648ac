// A sampler can be wrong while every log-probability and every greedy reply is right.

#include "checks/common/agreement.hpp"
#include "checks/common/endpoint.hpp"
#include "checks/options/neutral.hpp"
#include "oracle/sampler.hpp"

namespace assay::checks {

namespace {

constexpr int k_replies = 4;
constexpr int k_reply_tokens = 48;
constexpr int k_candidates = 10;

/// At temperature 1 it does not matter whether the engine lists probabilities before its sampler or after.
Request sampled_story(Trial& trial, Endpoint endpoint) {
  Request request = agreement_request(trial.arm, endpoint.story(trial.random, 1).input);
  request.max_tokens = k_reply_tokens;
  request.top_logprobs = std::min(request.top_logprobs, k_candidates);
  request.options.update(neutral_options())
      .set("temperature", 1.0)
      .set("top_k", request.top_logprobs)
      .set("seed", 1 + static_cast<int>(trial.random.below(100'000)));
  return request;
}

Task<Finding> draws(Trial& trial, Endpoint endpoint) {
  std::vector<Reply> replies(k_replies);
  for (Reply& reply : replies) {
    reply = co_await trial.ask(sampled_story(trial, endpoint));
  }
  co_return oracle::drew_fairly(replies);
}

} // namespace

Cases draw_cases(const Arm& arm, const Context& /*context*/) {
  Cases cases;
  for (const Endpoint endpoint : endpoints_of(arm)) {
    const auto can_switch_off = [&](const char* option) { return has(endpoint.options(arm), option); };
    if (cases.empty() && (endpoint.chat ? arm.chat : arm.raw).top_logprobs > 1 &&
        std::ranges::all_of(std::array{"top_k", "top_p"}, can_switch_off)) {
      cases.push_back({.run = with(draws, endpoint), .is_costly = true});
    }
  }
  return cases;
}

} // namespace assay::checks
