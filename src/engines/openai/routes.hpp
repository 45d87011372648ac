#pragma once

// The other engines build on these functions for OpenAI's routes.

#include "engines/kind.hpp"

namespace assay::engine {

/// OpenAI's own reference documents these options.
inline const std::vector<std::string> k_openai_options{
    "temperature", "top_p", "presence_penalty", "frequency_penalty", "seed", "stop", "logit_bias"};

/// Returns the request's "think" option as servers with Jinja templates take it, or null if it has none.
Json thinking_switch(const Request& request);

std::optional<WireRequest> encode_openai(const Request& request, const Facts& facts);
void decode_openai(const Request& request, const std::vector<Event>& events, Reply& reply);

} // namespace assay::engine
