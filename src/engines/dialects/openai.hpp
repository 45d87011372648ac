#pragma once

// OpenAI's routes, which the other dialects build on.

#include "engines/dialect.hpp"

namespace assay::engine {

/// The options of OpenAI's own reference.
inline const std::vector<std::string> k_openai_options{
    "temperature", "top_p", "presence_penalty", "frequency_penalty", "seed", "stop", "logit_bias"};

/// The request's "think" option, as servers with Jinja templates take it; null if it has none.
Json thinking_switch(const Request& request);

std::optional<WireRequest> encode_openai(const Request& request, const Facts& facts);
void decode_openai(const Request& request, const std::vector<Event>& events, Reply& reply);

} // namespace assay::engine
