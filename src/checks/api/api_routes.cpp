// Parity is judged on one route, with log-probabilities. Most clients take another, and ask for none.

#include "checks/common/endpoint.hpp"
#include "checks/common/wording.hpp"
#include "checks/groups.hpp"

namespace assay::checks {

namespace {

constexpr int k_reply_tokens = 8;

Task<Finding> same_as_judged(Trial& trial, Endpoint endpoint) {
  Request plain = endpoint.story(trial.random, k_reply_tokens);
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
  co_return co_await same_wording(trial, judged, std::move(trusted), std::move(other), paths);
}

} // namespace

Checks api_route_checks() {
  return {case_check("api.routes", "Is a reply the same on each route, with log-probabilities and without?",
                     on_each_endpoint(same_as_judged))};
}

} // namespace assay::checks
