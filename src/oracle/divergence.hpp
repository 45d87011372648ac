#pragma once

// Measures how far two arms' distributions differ at one position, from their lists of likeliest tokens.

#include "protocol/reply.hpp"

namespace assay {

/// Noise changes the top token only across gaps below this, in nats. The widest that was measured is about
/// 0.3.
constexpr double k_near_tie = 0.5;

/// Log-probabilities that differ by no more than this may be equal in the engine's own arithmetic.
constexpr double k_logprob_rounding = 0.05;

/// Compares two tokens by id if both have one, and otherwise by text.
bool same_token(const Token& a, const Token& b);

/// True if the step's log-probabilities were rounded to bfloat16, which keeps 8 bits of each.
bool is_coarse(const Step& step);

/// Returns the Kullback-Leibler divergence of `other` from `base` in nats, over the tokens of both lists and
/// one remainder; absent if either has no list. A token that one list lacks gets the value nearest to the
/// other list's that is possible, so the result is a lower bound.
std::optional<double> divergence(const Step& base, const Step& other);

/// Returns how far the second likeliest token lies below the first, in nats.
std::optional<double> top_two_gap(const Step& step);

/// Returns how far `token` lies below the step's likeliest; at least that far, if the list lacks it.
std::optional<double> gap_to(const Step& step, const Token& token);

/// True if noise could change the step's top token. A step with no list might be such a tie.
bool is_near_tie(const Step& step);

/// True if noise could make `token` the step's top token. That is not known of a step with no list.
bool is_near_top(const Step& step, const Token& token);

/// True if the step ranks another token above `token`, by more than rounding.
bool is_outranked(const Step& step, const Token& token);

/// Returns one minus the cosine of two embeddings, or 1 if they cannot be compared.
double cosine_distance(const std::vector<double>& a, const std::vector<double>& b);

/// Returns the largest such distance between embeddings at the same place in two lists.
double widest_distance(const std::vector<std::vector<double>>& a, const std::vector<std::vector<double>>& b);

} // namespace assay
