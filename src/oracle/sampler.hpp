#pragma once

// These relations check that each sampled token was possible, and as frequent as its probability predicts.

#include "oracle/finding.hpp"
#include "protocol/reply.hpp"

namespace assay::oracle {

/// Fails a greedy reply that names another token than the likeliest of its own list.
Finding chose_greedily(const Reply& reply);

/// Judges replies that were sampled at temperature 1 from the very tokens that they list. It fails if the
/// tokens drawn are likelier, or less likely, than their log-probabilities predict.
Finding drew_fairly(const std::vector<Reply>& replies);

} // namespace assay::oracle
