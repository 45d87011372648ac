#pragma once

#include "util/json.hpp"

namespace assay::checks {

/// A JSON Schema for an object with exactly these properties, in this order.
Json object_schema(const Json& properties);

/// A JSON Schema that only `value` meets. It forces a reply, whatever the model's wit.
Json schema_forcing(const Json& value);

} // namespace assay::checks
