#pragma once

#include "base/stats/random.hpp"
#include "protocol/request.hpp"

namespace assay {

/// One step of a walk through a real model's cache and batches.
struct WalkStep {
  std::string prompt;
  bool together = false; ///< It is sent with the step before it.
  RequestTiming timing;
};

/// Returns prompts that extend, cut, edit and displace one another, some of them sent at once or cancelled.
/// None has more than `longest` words. A shorter walk from the same stream is the start of a longer one.
std::vector<WalkStep> random_walk(stats::Random random, int steps, int longest, bool may_cancel);

} // namespace assay
