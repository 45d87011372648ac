#pragma once

// Several engines offer Anthropic's route, `/v1/messages`.

#include "engines/kind.hpp"

namespace assay::engine {

std::optional<WireRequest> encode_messages(const Request& request, const Facts& facts);
void decode_messages(const Request& request, const std::vector<Event>& events, Reply& reply);

} // namespace assay::engine
