#pragma once

// Makes other requests of a client's request.

#include "base/json.hpp"
#include "base/stats/random.hpp"

namespace assay {

/// Returns how many simpler bodies `simpler_body` can make of this one.
std::size_t simpler_body_count(const Json& body);

/// Returns the body without a field, or without some messages or tools, or with its long texts cut. Lower
/// numbers take more away.
Json simpler_body(const Json& body, std::size_t number);

/// Returns a valid request like this one, with awkward text in its messages and perhaps fewer of them.
Json mutated_body(const Json& body, stats::Random& random);

} // namespace assay
