// Parity is judged on one route, with log-probabilities. Most clients take another, and ask for none.

#include "checks/common/agreement.hpp"
#include "checks/common/endpoint.hpp"
#include "oracle/spelling.hpp"

namespace assay::checks {

namespace {

constexpr int k_route_tokens = 8;

Task<Finding> same_as_judged(Trial& trial, Endpoint endpoint) {
  Request plain = endpoint.story(trial.random, k_route_tokens);
  Request judged = plain;
  judged.top_logprobs = trial.arm.mode(plain.input).top_logprobs;
  judged.route = Route::native;
  if (endpoint.is_penalised(trial.arm) || (judged.route == plain.route && judged.top_logprobs == 0)) {
    co_return skipped("not_applicable", "there is no other way to the same reply");
  }
  Reply trusted = co_await trial.answer_uncached(judged);
  Reply other = co_await trial.answer_uncached(plain);
  const Paths paths{"on the route that parity takes", "on this route with no log-probabilities",
                    "The route builds another prompt or sampler, or a faster path is wrong."};
  co_return co_await agree_in_wording(trial, judged, std::move(trusted), std::move(other), paths);
}

} // namespace

Cases route_cases(const Arm& arm, const Context& /*context*/) {
  return on_each_endpoint(arm, same_as_judged);
}

} // namespace assay::checks
