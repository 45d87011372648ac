#pragma once

// A reply's text can be wrong while its log-probabilities are right, so the two are compared.

#include "oracle/finding.hpp"
#include "protocol/reply.hpp"

namespace assay::oracle {

/// A doubtful token may stand for this many bytes beyond its own, which are the unlisted parts of characters.
constexpr std::size_t k_unlisted_bytes = 32;

/// One fault may show either as a misspelling or as other text, so both failures have this signature.
constexpr const char* k_wrong_text = "text";

/// True if the token looks like a special one. A chat's parser may hide what lies between those.
bool looks_special(const Step& step);

bool may_break_characters(const Reply& reply);

/// Returns where the reply's text stops being that of the tokens that it lists, if it does. White space is
/// ignored, as is anything in the place of a token that may be hidden, misnamed or part of a character.
std::optional<std::size_t> find_misspelling(const Reply& reply);

/// Fails a reply in which `find_misspelling` finds a mismatch.
Finding spells_its_tokens(const Reply& reply);

} // namespace assay::oracle
