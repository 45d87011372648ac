#pragma once

#include "protocol/reply.hpp"
#include "protocol/row.hpp"

namespace assay::checks {

/// A reference's predictions along one passage.
using SequencePredictions = std::vector<reference::Prediction>;

/// A prompt, what an arm generated from it, and what the reference makes of the same tokens.
struct Passage {
  std::string prompt;
  bool is_rendered = false; ///< True if the prompt was rendered from a chat.
  std::optional<int> prompt_tokens;
  std::vector<Step> steps;
  std::vector<Step> other_steps; ///< Another arm's steps at these positions, empty where it has none.
  SentRequest request;
  std::size_t number = 0; ///< The caller may identify the passage by this.

  reference::Sequence sequence;
  SequencePredictions exact;
  SequencePredictions rounded;

  /// Takes the steps of a greedy reply, for as long as each is surely one token.
  static Passage of(std::string prompt, const Reply& reply);

  /// Given the prompt's ids and the tokens' own, adds what was generated and what to ask. Tokens with no id
  /// are dropped from the lists, and the passage ends at the first that was chosen.
  void complete_sequence();

  /// Returns the predicted log-probability of a token that was asked about, at one position.
  double logprob(const SequencePredictions& predicted, std::size_t position, const Token& token) const;

  /// Returns the tokens of `like` with the predicted log-probabilities.
  Step as_in(const SequencePredictions& predicted, std::size_t position, Step like) const;

  /// Returns the arm's divergence from the predictions, at each position that lists top tokens.
  std::vector<double> distances_from(const SequencePredictions& predicted) const;

  /// Returns the predictions' divergence from the exact ones, at the same positions.
  std::vector<double> shifts_of(const SequencePredictions& predicted) const;
  double mean_shift_of(const SequencePredictions& predicted) const;
};

using Passages = std::vector<Passage>;

reference::Predictions exact_of(const Passages& passages);

} // namespace assay::checks
