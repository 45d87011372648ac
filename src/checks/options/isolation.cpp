// One request's options must not affect the next request.

#include "checks/common/agreement.hpp"
#include "checks/common/endpoint.hpp"
#include "oracle/spelling.hpp"

namespace assay::checks {

namespace {

constexpr int k_isolation_tokens = 6;

/// Any of these would change a plain reply. The dialect leaves out those that it lacks.
Request with_extreme_options(Request request) {
  request.options.update(Json::object({{"temperature", 2},
                                       {"seed", 1},
                                       {"frequency_penalty", 2},
                                       {"logit_bias", Json::object({{"70", 100}})},
                                       {"stop", Json::array({"e", " "})}}));
  return request;
}

Request with_schema(Request request) {
  request.constraints.schema = Json::object({{"const", "stale"}});
  return request;
}

Task<Finding> outlives(Trial& trial, Endpoint endpoint, Request (*unusual)(Request)) {
  const Request plain = endpoint.story(trial.random, k_isolation_tokens);
  Request between = unusual(plain);
  between.max_tokens = 2;
  // The first fills the cache, so that those on either side take the same path.
  const Request opening{.route = plain.route, .input = plain.input, .options = plain.options};
  const Probe probe = Probe::in_turn(trial.arm.name, {opening, plain, between, plain});
  std::vector<Reply> replies = co_await trial.observe(probe);
  if (replies[2].declined() || replies[2].outcome == Outcome::unsupported) {
    co_return skipped("not_applicable", "the engine does not take it: " + replies[2].trouble());
  }
  std::ranges::for_each(replies, Trial::require_answer);
  const Paths paths{"before", "after an unusual request", "A slot keeps the sampler of its last request."};
  co_return co_await agree_in_wording(trial, plain, std::move(replies[1]), std::move(replies[3]), paths);
}

} // namespace

Cases isolation_cases(const Arm& arm, const Context& /*context*/) {
  const std::vector<Endpoint> endpoints = endpoints_of(arm);
  if (endpoints.empty()) {
    return {};
  }
  return {
      {.name = "sampling", .run = with(outlives, endpoints.front(), with_extreme_options), .is_costly = true},
      {.name = "schema", .run = with(outlives, endpoints.back(), with_schema), .is_costly = true}};
}

} // namespace assay::checks
