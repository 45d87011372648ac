#pragma once

// Arithmetic noise, measured by changing how an arm computes a reply but not what it should compute.

#include "checks/common/trace.hpp"

namespace assay::checks {

/// Below this, differences are of the size of float16 rounding, whatever the controls show.
constexpr double k_noise_floor = 1e-5;

/// The same for log-probabilities that the engine rounds to bfloat16.
constexpr double k_coarse_noise_floor = 1.5e-3;

/// More than any harmless change is known to cause. A control that shows more is itself at fault.
constexpr double k_implausible_noise = 0.04;

/// An arm's replies against themselves under one harmless change.
struct Control {
  std::string name;
  std::vector<Trace> traces;

  /// The mean shift of each prompt that the change reached. Many changes leave some prompts identical to the
  /// bit, and counting those would understate the noise of one that reaches them all.
  std::vector<double> disturbed() const;

  /// The geometric mean of `disturbed`; absent if too few prompts were.
  std::optional<double> level() const;
};

/// A request with the reply that it got alone and uncached.
struct Baseline {
  Request request;
  Reply reply;
};

/// Asks again with the first half of each prompt already in the cache.
Task<std::vector<Trace>> split_prefill(Context& context, const Arm& arm, std::vector<Baseline> baselines);

/// Asks again, several at once.
Task<std::vector<Trace>> batched(Context& context, const Arm& arm, std::vector<Baseline> baselines);

/// The floor that the resolution of these traces' log-probabilities sets.
double noise_floor(const std::vector<Trace>& traces);

} // namespace assay::checks
