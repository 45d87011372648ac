#pragma once

#include "base/stats/random.hpp"

#include <string>

namespace assay {

/// Plain English that no cache has seen, of exactly this many words and full stops. Nearly all are one token.
std::string prose(stats::Random& random, int tokens);

/// This many common nouns in a row, to open a prompt so that it shares its start with no other.
std::string nonce(stats::Random& random, int words = 3);

} // namespace assay
