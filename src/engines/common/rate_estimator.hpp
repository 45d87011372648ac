#pragma once

#include "protocol/probe.hpp"

namespace assay::engine {

/// Estimates an arm's token rates, from which time-outs scale. It assumes a slow engine until replies show
/// otherwise.
class RateEstimator {
public:
  /// Updates the rates from a reply that had the engine to itself.
  void learn(const Reply& reply);

  Seconds estimate(const std::vector<Request>& requests) const;

  /// Returns how long a wave may take before the engine counts as hung.
  Seconds timeout_for(const std::vector<Request>& requests, Seconds least = Seconds(30)) const;

  /// Starts from the rates of the mirror, which is a hundred times faster than what is otherwise assumed.
  void assume_mirror();

private:
  std::optional<Seconds> m_per_prompt_token;
  std::optional<Seconds> m_per_token;
};

} // namespace assay::engine
