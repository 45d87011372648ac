#pragma once

#include "checks/common/continuations.hpp"

namespace assay::checks {

/// One position at which two replies had the same tokens before them.
struct Position {
  std::size_t index = 0;
  Step base;
  Step other;
  std::optional<double> shift; ///< Their divergence, in nats.
  bool flipped = false;        ///< Whether they chose different tokens.
};

/// Whether it is past the first token, and either arm ranks the two chosen tokens level.
bool is_tie(const Position& position);

/// Two greedy replies to one prompt, position by position.
struct Trace {
  Prompt prompt;
  Reply base;
  Reply other;
  std::vector<Position> positions;
  bool kills_both = false; ///< Going on past a divergence kills the baseline too, so that was given up.

  bool prompts_differ() const;
  const Position* first_flip() const;
  std::vector<double> shifts() const;
};

/// A greedy request that a Trace can be made of: it asks for log-probabilities, or without them for a stream,
/// whose pieces then stand for tokens.
Request traced_request(const Prompt& prompt, int tokens, int top_logprobs);

/// Compares two replies up to and including their first divergence.
Trace trace_of(Prompt prompt, Reply base, Reply other);

/// Asks `arm` the `request` that gave `base`, and compares every position. Past a divergence the arm is
/// forced along the base's tokens, or else restarted from them.
Task<Trace> follow(Context& context, const Arm& arm, const Request& request, const Reply& base);

} // namespace assay::checks
