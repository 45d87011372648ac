#pragma once

// Replaces the user's text in the bodies of requests.

#include "base/json.hpp"

#include <map>

namespace assay {

/// Returns each string, key and number of the bodies that no protocol defines, once, as JSON text.
std::vector<std::string> private_values(const std::vector<Json>& bodies);

/// Returns a value that can stand for a private one. `number` makes it differ from the others.
Json stand_in_for(const Json& value, std::size_t number);

/// Returns the value with each ASCII letter and digit made the same, so that its punctuation stays.
Json with_letters_masked(const Json& value);

/// Returns the body with the private values that are keys of `replacements` replaced.
Json with_replacements(const Json& body, const std::map<std::string, Json>& replacements);

} // namespace assay
