#pragma once

#include "base/json.hpp"

namespace assay {

/// A JSON Schema for an object with exactly these properties, in this order.
Json object_schema(const Json& properties);

/// A JSON Schema that only `value` meets. It forces a reply, whatever the model's wit.
Json schema_forcing(const Json& value);

/// A tool as OpenAI's API describes it.
Json tool_schema(const std::string& name, const char* description, const Json& parameters);

} // namespace assay
