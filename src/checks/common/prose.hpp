#pragma once

#include "stats/random.hpp"

#include <string>

namespace assay::checks {

/// Plain English of exactly this many words, nearly all of them one token, that no cache has seen.
std::string prose(stats::Random& random, int words);

/// This many common nouns in a row, to open a prompt so that it shares its start with no other.
std::string nonce(stats::Random& random, int words = 3);

} // namespace assay::checks
