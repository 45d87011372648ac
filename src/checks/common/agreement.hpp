#pragma once

// Whether one arm agrees with itself along two paths, such as cold and cached.

#include "checks/common/trace.hpp"
#include "checks/common/trial.hpp"

namespace assay::checks {

/// A short greedy reply, with what the arm can give to compare it by.
Request agreement_request(const Arm& arm, const Prompt& prompt);

/// Prose with a number in its middle, ending on a cue to recall it, so that the reply depends on all of it.
struct Recall {
  std::string opening;
  std::string number;
  std::string closing;

  Recall(stats::Random& random, int tokens);

  std::string text() const;
};

/// The request with its prompt made exactly `tokens` long, and its reply, computed with no cache. `prompt_of`
/// gives a raw prompt of about the length that it is asked for. Throws a skip if the length cannot be hit.
struct Exact {
  Request request;
  Reply reply;
};
Task<Exact> ask_exactly(Trial& trial, int tokens, Request request, std::function<std::string(int)> prompt_of);

/// Two ways to one reply, by name, and what their disagreeing would suggest.
struct Paths {
  std::string trusted;
  std::string tested;
  std::string cause;
};

/// The mean shift that the arm's own noise allows. The quieter control decides, so that a broken cache or
/// batch cannot excuse itself.
Task<double> measure_limit(Context& context, const Arm& arm);

/// Judges the trace against the arm's own noise.
Task<Finding> agree(Trial& trial, Trace trace, Paths paths);

/// How many tokens surely fit the context, beside a short prompt or a short reply.
int room_in(const Arm& arm);

/// The longest prompt that the depth and the arm's speed allow.
int longest_prompt(const Arm& arm, Depth depth);

/// Whether a prompt past the model's sliding window can be asked.
bool can_pass_window(const Arm& arm, Depth depth);

} // namespace assay::checks
