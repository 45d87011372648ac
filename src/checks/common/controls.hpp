#pragma once

// Measures arithmetic noise, by changing how an arm computes a reply but not what it should compute.

#include "checks/common/follow.hpp"
#include "oracle/noise.hpp"

namespace assay::checks {

/// Holds a request with the reply that it got alone and uncached.
struct Baseline {
  Request request;
  Reply reply;
};

/// Repeats the requests with the first half of each prompt already in the cache.
Task<std::vector<Trace>> split_prefill(Context& context, const Arm& arm, std::vector<Baseline> baselines);

/// Repeats the requests, several at once.
Task<std::vector<Trace>> batched(Context& context, const Arm& arm, std::vector<Baseline> baselines);

} // namespace assay::checks
