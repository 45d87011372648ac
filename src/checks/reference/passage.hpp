#pragma once

#include "protocol/reply.hpp"
#include "protocol/row.hpp"

namespace assay::checks {

/// A reference's predictions along one passage.
using SequencePredictions = std::vector<reference::Prediction>;

/// A prompt, what an arm generated from it, and what the reference makes of the same tokens.
struct Passage {
  std::string prompt;
  bool is_rendered = false; ///< From a chat.
  std::optional<int> prompt_tokens;
  std::vector<Step> steps;
  std::vector<Step> rival_steps; ///< Another arm's at the same positions; empty ones where it has none.
  SentRequest request;
  std::size_t number = 0; ///< For its maker's use.

  reference::Sequence sequence;
  SequencePredictions exact;
  SequencePredictions rounded;

  /// The steps of a greedy reply, as far as each is surely one token.
  static Passage of(std::string prompt, const Reply& reply);

  /// Given the prompt's ids and the tokens' own, adds what was generated and what to ask. Tokens with no id
  /// are dropped from the lists, and the passage ends at the first that was chosen.
  void complete_sequence();

  /// What a course gives a token that was asked about, at one position.
  double logprob(const SequencePredictions& predicted, std::size_t position, const Token& token) const;

  /// The tokens of `like`, with the log-probabilities of a course.
  Step as_in(const SequencePredictions& predicted, std::size_t position, Step like) const;

  /// The divergence of the arm from a course, at each position that has a list.
  std::vector<double> distances_from(const SequencePredictions& predicted) const;

  /// The same for a course's divergence from the exact one.
  std::vector<double> shifts_of(const SequencePredictions& predicted) const;
  double mean_shift_of(const SequencePredictions& predicted) const;
};

using Passages = std::vector<Passage>;

reference::Predictions exact_of(const Passages& passages);

} // namespace assay::checks
