// A sampler can be wrong while every log-probability and every greedy reply is right.

#include "checks/common/agreement.hpp"
#include "checks/common/divergence.hpp"
#include "checks/common/endpoint.hpp"
#include "checks/groups.hpp"
#include "checks/options/neutral.hpp"

namespace assay::checks {

namespace {

constexpr int k_replies = 4;
constexpr int k_reply_tokens = 48;
constexpr int k_candidates = 10;
constexpr double k_most_deviations = 2.5;
/// With less, the sum is far from normal, and no likely fault would show.
constexpr double k_least_variance = 20;
constexpr Seconds k_slowest_token{0.12};

/// How far the drawn tokens' log-probabilities sum above what their lists predict: the score test of the
/// temperature.
struct Draws {
  double excess = 0;
  double variance = 0;
  std::size_t count = 0;

  /// Whether a step counts must not hang on which of its listed tokens was drawn.
  void add(const Step& step) {
    const auto drawn =
        std::ranges::find_if(step.top, [&](const Token& own) { return same_token(own, step.chosen); });
    if (drawn == step.top.end() || std::ranges::any_of(step.top, &Token::opaque)) {
      return;
    }
    double mass = 0;
    double sum = 0;
    double squares = 0;
    for (const Token& token : step.top) {
      if (const double weight = std::exp(token.logprob); weight > 0) {
        mass += weight;
        sum += weight * token.logprob;
        squares += weight * token.logprob * token.logprob;
      }
    }
    const double mean = sum / mass;
    excess += drawn->logprob - mean;
    variance += (squares / mass) - (mean * mean);
    ++count;
  }
};

/// A draft model may leave lists only where it guessed wrong, which is where an unlikely token was drawn.
bool lists_every_draw(const Reply& reply) {
  return std::ssize(reply.steps) + 1 >= reply.usage.completion_tokens.value_or(0) &&
         std::ranges::none_of(reply.steps,
                              [](const Step& step) { return step.named || step.top.size() < 2; });
}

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
  Draws all;
  for (int i = 0; i < k_replies; ++i) {
    // What is sampled may be no valid text, which is another check's concern.
    if (const Reply reply = co_await trial.ask(sampled_story(trial, endpoint));
        reply.ok() && lists_every_draw(reply)) {
      std::ranges::for_each(reply.steps, [&](const Step& step) { all.add(step); });
    }
  }
  if (all.variance < k_least_variance) {
    co_return skipped("not_applicable", "too few draws were listed with likelier and less likely tokens");
  }
  const double deviations = all.excess / std::sqrt(all.variance);
  const std::string seen =
      fmt::format("{} at {:+.1f} standard deviations", count_of(all.count, "draw"), deviations);
  if (std::abs(deviations) <= k_most_deviations) {
    co_return passed(seen + " from what their log-probabilities predict");
  }
  const char* side = deviations > 0 ? "colder" : "hotter";
  Finding finding = failed(side, "tokens as likely as their log-probabilities predict",
                           fmt::format("{}, as from a {} sampler", seen, side),
                           "The temperature is scaled, or a sampler that was switched off still acts.",
                           Confirmation::majority);
  finding.signature = {side};
  co_return finding;
}

Cases draw_cases(const Arm& arm, const Context& context) {
  Cases cases;
  for (const Endpoint endpoint : endpoints_of(arm)) {
    const auto can_switch_off = [&](const char* option) { return has(endpoint.options(arm), option); };
    if (cases.empty() && (endpoint.chat ? arm.chat : arm.raw).top_logprobs > 1 &&
        std::ranges::all_of(std::array{"top_k", "top_p"}, can_switch_off)) {
      cases.push_back({.run = with(draws, endpoint), .is_costly = true});
    }
  }
  return only_if(arm.per_token < k_slowest_token || context.depth() == Depth::deep, cases);
}

} // namespace

Checks options_draw_checks() {
  return {case_check("options.draws", "Are sampled tokens as likely as their log-probabilities say?",
                     draw_cases)};
}

} // namespace assay::checks
