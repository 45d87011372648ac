#pragma once

// Compares two replies to one prompt, position by position.

#include "oracle/divergence.hpp"
#include "protocol/prompt.hpp"

namespace assay {

/// Holds a reply's tokens. They are its log-probability entries or, if it has none, the pieces of its stream.
struct Steps {
  explicit Steps(const Reply& reply);

  /// True if step `i` may stand for other tokens than it names. Engines leave parts of a character unlisted.
  bool is_doubtful(std::size_t i) const;

  std::vector<Step> all;
  bool one_per_token = true;
};

/// Returns `count` steps from `start` on, as the reply to a prompt that ends with the steps before them.
Reply tail_of(const Reply& reply, std::size_t start, int count);

/// True if both replies have the same answer and the same reasoning, to the byte.
bool has_same_text(const Reply& a, const Reply& b);

/// Describes one position at which two replies had the same tokens before them.
struct Position {
  std::size_t index = 0;
  Step base;
  Step other;
  std::optional<double> shift; ///< The divergence of the two distributions, in nats.
  bool flipped = false;        ///< True if they chose different tokens.
};

/// True if the position is past the first token, and either side ranks the two chosen tokens exactly level.
bool is_tie(const Position& position);

/// Holds two greedy replies to one prompt, position by position.
struct Trace {
  Prompt prompt;
  Reply base;
  Reply other;
  std::vector<Position> positions;
  bool kills_both = false; ///< True if going on past a divergence killed the baseline too, and was given up.

  bool prompts_differ() const;
  bool is_comparable() const { return base.ok() && other.ok() && !prompts_differ(); }
  const Position* first_flip() const;
  std::vector<double> shifts() const;

  /// This is zero if no position has log-probabilities.
  double mean_shift() const;
};

/// Compares two replies up to and including their first divergence.
Trace trace_of(Prompt prompt, Reply base, Reply other);

/// Adds the positions of `reply`, which continues the base from its step `start`. Returns the step from which
/// to go on, if there is one.
std::optional<std::size_t> align(Trace& trace, std::size_t start, const Reply& reply, bool forced);

} // namespace assay
