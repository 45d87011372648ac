#pragma once

#include "checks/common/continuations.hpp"

namespace assay::checks {

/// Returns a greedy request that a Trace can be made of: it asks for log-probabilities, or without them for a
/// stream, whose pieces then stand for tokens.
Request traced_request(const Prompt& prompt, int tokens, int top_logprobs);

/// Asks `arm` the `request` that gave `base`, and compares every position. Past a divergence the arm is
/// forced along the base's tokens, or else restarted from them.
Task<Trace> follow(Context& context, const Arm& arm, const Request& request, const Reply& base);

} // namespace assay::checks
