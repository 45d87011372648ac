#pragma once

#include "base/stats/random.hpp"

#include <string>

namespace assay {

/// Returns plain English that no cache has seen, with exactly this many words and full stops. Nearly all are
/// one token each.
std::string prose(stats::Random& random, int tokens);

/// Returns this many random common nouns. A prompt that opens with them shares its start with no other.
std::string random_words(stats::Random& random, int words = 3);

} // namespace assay
