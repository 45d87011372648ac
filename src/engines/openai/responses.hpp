#pragma once

// Several engines offer OpenAI's newer route, `/v1/responses`.

#include "engines/kind.hpp"

namespace assay::engine {

std::optional<WireRequest> encode_responses(const Request& request, const Facts& facts);
void decode_responses(const Request& request, const std::vector<Event>& events, Reply& reply);

} // namespace assay::engine
