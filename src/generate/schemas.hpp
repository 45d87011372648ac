#pragma once

#include "base/json.hpp"

namespace assay {

/// Returns a JSON Schema for an object with exactly these properties, in this order.
Json object_schema(const Json& properties);

/// Returns a JSON Schema that only `value` meets. It forces that reply even from a weak model.
Json schema_forcing(const Json& value);

/// Returns a tool as OpenAI's API describes it.
Json tool_schema(const std::string& name, const char* description, const Json& parameters);

} // namespace assay
