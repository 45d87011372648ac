#include "oracle/arm_equivalence/long_context.hpp"

#include "oracle/noise.hpp"

namespace assay::oracle {

namespace {

/// Rounding builds up over a long sum.
constexpr double k_least_long_shift = 0.02;

constexpr double k_times_the_near_shift = 10;

} // namespace

Finding judge_long_context(const Trace& near, const Trace& far, double noise_limit, bool may_have_experts) {
  if (near.shifts().empty() || far.shifts().empty()) {
    return skipped("not_applicable", "the arms gave no log-probabilities for the same tokens");
  }
  const double shift = far.mean_shift();
  const double limit =
      std::max({k_least_long_shift, noise_limit, k_times_the_near_shift * near.mean_shift()});
  const std::string seen = fmt::format("a shift of {:.2g} nats after {} tokens, where noise allows {:.2g}",
                                       shift, far.base.usage.prompt_tokens.value_or(0), limit);
  return (judged_shift(far, limit, may_have_experts) <= limit
              ? passed(seen)
              : failed("differs", "the baseline's reply to a long prompt, as to a short one", seen,
                       "The window, the mask or the positions are wrong for distant tokens."))
      .with_data(Json::object({{"kl", shift}, {"limit", limit}}));
}

} // namespace assay::oracle
