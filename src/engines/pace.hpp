#pragma once

#include "protocol/probe.hpp"

namespace assay::engine {

/// An arm's measured rates, from which time-outs and estimates scale. It starts slow and follows the replies.
class Pace {
public:
  /// From a reply that had the engine to itself.
  void learn(const Reply& reply);

  Seconds estimate(const std::vector<Request>& requests) const;

  /// How long a wave may take before the engine counts as hung.
  Seconds patience(const std::vector<Request>& requests) const;

private:
  std::optional<Seconds> m_per_prompt_token;
  std::optional<Seconds> m_per_token;
};

} // namespace assay::engine
