#pragma once

// Generates the text that tokenizers, templates and parsers get wrong.

#include "base/stats/random.hpp"

#include <string>
#include <vector>

namespace assay {

/// Returns how many kinds of awkward text there are.
std::size_t text_kind_count();

/// Returns a few words, mixed with text of these kinds.
std::string awkward_text(stats::Random& random, const std::vector<std::size_t>& kinds);

/// Returns every example of one kind, with a letter between each two.
std::string all_text_of_kind(std::size_t kind);

/// Names what is awkward about a text, such as "leading space" or "control character".
std::vector<std::string> text_features(std::string_view text);

/// JSON cannot hold a byte that is not valid UTF-8, so a spec writes one as a character for private use.
std::string invalid_byte(stats::Random& random);

/// Replaces those characters with their bytes.
std::string with_invalid_bytes(std::string_view text);

/// Returns exactly this many bytes of words. A shorter text from the same stream is the start of a longer
/// one.
std::string filler_text(stats::Random random, int bytes);

} // namespace assay
