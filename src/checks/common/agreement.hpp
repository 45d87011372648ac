#pragma once

// These functions check that one arm agrees with itself along two paths, such as cold and cached.

#include "checks/common/follow.hpp"
#include "checks/common/trial.hpp"
#include "generate/recall.hpp"
#include "oracle/path_independence.hpp"

namespace assay::checks {

/// Returns a request for a short greedy reply, with whatever the arm can give to compare replies by.
Request agreement_request(const Arm& arm, const Prompt& prompt);

/// Holds the request with its prompt made exactly `tokens` long, and its reply, computed with no cache.
/// `prompt_of` gives a raw prompt of about the length that it is asked for. Throws a skip if the length
/// cannot be hit.
struct Exact {
  Request request;
  Reply reply;
};
Task<Exact> ask_exactly(Trial& trial, int tokens, Request request, std::function<std::string(int)> prompt_of);

/// Returns the mean shift that the arm's own noise allows. The quieter control decides, so that a broken
/// cache or batch cannot excuse itself.
Task<double> measure_limit(Context& context, const Arm& arm);

/// Judges the trace against the arm's own noise.
Task<Finding> agree(Trial& trial, Trace trace, Paths paths);

/// Judges two replies to `request` by their text. If they part at a near tie, it sends the request again to
/// learn whether the engine repeats itself.
Task<Finding> agree_in_wording(Trial& trial, Request request, Reply trusted, Reply tested, Paths paths);

/// Returns how many tokens surely fit the context, beside a short prompt or a short reply.
int room_in(const Arm& arm);

/// Returns the longest prompt that the depth and the arm's speed allow.
int longest_prompt(const Arm& arm, Depth depth);

/// True if a prompt past the model's sliding window can be asked.
bool can_pass_window(const Arm& arm, Depth depth);

} // namespace assay::checks
