#include "oracle/noise.hpp"

#include "base/stats/summary.hpp"

namespace assay {

namespace {

constexpr std::size_t k_least_prompts = 3;

/// Rounding in the softmax alone stays below this.
constexpr double k_least_disturbance = 1e-8;

/// A prompt this far below the noisier ones was reached only in its last layers or positions.
constexpr double k_partly_disturbed = 1.0 / 10;

/// A few positions' mean reaches about 10 times the noise. Faults of state reach hundreds of times.
constexpr double k_limit_times_noise = 20;

constexpr double k_limit_unmeasured = 0.05;

constexpr double k_gross_nats = 0.2;
constexpr double k_gross_times_limit = 10;

} // namespace

std::vector<double> Control::disturbed() const {
  std::vector<double> means;
  for (const Trace& trace : traces) {
    if (const auto shifts = trace.shifts(); !shifts.empty() && stats::mean(shifts) > k_least_disturbance) {
      means.push_back(stats::mean(shifts));
    }
  }
  // Partly disturbed prompts may be the most, so the yardstick is the least of the few noisiest, leaving
  // aside those in which an expert's routing changed.
  std::ranges::sort(means, std::greater());
  const auto plausible = std::ranges::find_if(means, [](double mean) { return mean < k_implausible_noise; });
  if (std::cmp_greater_equal(means.end() - plausible, k_least_prompts)) {
    const double least = plausible[k_least_prompts - 1] * k_partly_disturbed;
    std::erase_if(means, [&](double mean) { return mean < least; });
  }
  return means;
}

std::optional<double> Control::level() const {
  const std::vector<double> means = disturbed();
  return means.size() < k_least_prompts ? std::nullopt : std::optional(stats::geometric_mean(means));
}

double noise_floor(const std::vector<Trace>& traces) {
  const bool coarse = std::ranges::any_of(traces, [](const Trace& trace) {
    return !trace.positions.empty() &&
           (is_coarse(trace.positions[0].base) || is_coarse(trace.positions[0].other));
  });
  return coarse ? k_coarse_noise_floor : k_noise_floor;
}

double shift_limit(const std::vector<Control>& controls) {
  std::optional<double> limit;
  for (const Control& control : controls) {
    if (const auto level = control.level(); level && *level < k_implausible_noise) {
      const double own = std::max({k_limit_times_noise * *level, 3 * std::ranges::max(control.disturbed()),
                                   k_limit_times_noise * noise_floor(control.traces), k_least_shift_limit});
      limit = std::min(own, limit.value_or(own));
    }
  }
  return limit.value_or(k_limit_unmeasured);
}

double gross_shift(double limit) {
  return std::max(k_gross_nats, k_gross_times_limit * limit);
}

double judged_shift(const Trace& trace, double limit, bool may_have_experts) {
  std::vector<double> shifts = trace.shifts();
  if (shifts.empty()) {
    return 0;
  }
  if (double& largest = *std::ranges::max_element(shifts);
      may_have_experts && largest <= gross_shift(limit)) {
    largest = 0;
  }
  return stats::mean(shifts);
}

} // namespace assay
