#pragma once

// How far two arms' distributions lie apart at one position, from their lists of likeliest tokens.

#include "protocol/reply.hpp"

namespace assay::checks {

/// Noise changes the top token only across gaps below this, in nats.
constexpr double k_near_tie = 0.5;

/// By id if both have one, else by text.
bool same_token(const Token& a, const Token& b);

/// Whether the step's log-probabilities were rounded to bfloat16, which keeps 8 bits of each.
bool is_coarse(const Step& step);

/// The Kullback-Leibler divergence of `other` from `base` in nats, over the tokens of both lists and one
/// remainder; absent if either has no list. A token that one list lacks gets the value nearest to the other
/// list's that is possible, so the result is a lower bound.
std::optional<double> divergence(const Step& base, const Step& other);

/// How far the second likeliest token lies below the first, in nats.
std::optional<double> top_two_gap(const Step& step);

/// How far `token` lies below the step's likeliest; at least that far, if the list lacks it.
std::optional<double> gap_to(const Step& step, const Token& token);

} // namespace assay::checks
