#pragma once

// The text of replies, which can be wrong where their log-probabilities are right.

#include "checks/common/agreement.hpp"

namespace assay::checks {

/// Where the reply's text stops being that of the tokens that it lists, if it does. White space is let pass,
/// as is anything in the place of a token that may be hidden, misnamed or part of a character.
std::optional<std::size_t> find_misspelling(const Reply& reply);

/// What the text has there, for a finding.
std::string describe_misspelling(const Reply& reply, std::size_t at);

/// Throws the Finding for a reply that is misspelt.
void require_spelling(const Reply& reply);

/// Throws the Finding for a reply that gives a token one log-probability, and another in its own list.
void require_one_logprob(const Reply& reply);

/// Fails if `other` has another text than `trusted`, the reply to `request`. They may part at a near tie,
/// unless the engine shows that it repeats itself.
Task<Finding> same_wording(Trial& trial, Request request, Reply trusted, Reply other, Paths paths);

} // namespace assay::checks
