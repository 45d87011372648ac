#include "oracle/sampler.hpp"

#include "oracle/divergence.hpp"

#include <cmath>

namespace assay::oracle {

namespace {

constexpr double k_most_deviations = 2.5;

/// With less variance the sum is far from normal, and no likely fault would show.
constexpr double k_least_variance = 20;

/// Holds how far the drawn tokens' log-probabilities sum above what their lists predict: the score test of
/// the temperature.
struct Draws {
  double excess = 0;
  double variance = 0;
  std::size_t count = 0;

  /// Whether a step counts must not depend on which of its listed tokens was drawn.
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

} // namespace

Finding chose_greedily(const Reply& reply) {
  for (const Step& step : reply.steps) {
    if (const Token named = step.named.value_or(step.chosen);
        !step.chosen.opaque && is_outranked(step, named)) {
      return failed("wrong_token",
                    fmt::format("the entry to name the greedy token {}", in_quotes(step.top[0].text)),
                    fmt::format("{} at {:.2f}", in_quotes(named.text), named.logprob),
                    "The sampler is not greedy, or the values belong to another position.");
    }
  }
  return {};
}

Finding drew_fairly(const std::vector<Reply>& replies) {
  Draws all;
  for (const Reply& reply : replies) {
    // What is sampled may be no valid text, and so get an error. Another check judges that.
    if (reply.ok() && lists_every_draw(reply)) {
      std::ranges::for_each(reply.steps, [&](const Step& step) { all.add(step); });
    }
  }
  if (all.variance < k_least_variance) {
    return skipped("not_applicable", "too few draws were listed with likelier and less likely tokens");
  }
  const double deviations = all.excess / std::sqrt(all.variance);
  const std::string seen =
      fmt::format("{} at {:+.1f} standard deviations", count_of(all.count, "draw"), deviations);
  if (std::abs(deviations) <= k_most_deviations) {
    return passed(seen + " from what their log-probabilities predict");
  }
  const char* side = deviations > 0 ? "colder" : "hotter";
  return failed(side, "tokens as likely as their log-probabilities predict",
                fmt::format("{}, as from a {} sampler", seen, side),
                "The temperature is scaled, or a sampler that was switched off still acts.",
                Confirmation::majority)
      .with_signature({side});
}

} // namespace assay::oracle
