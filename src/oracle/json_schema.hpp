#pragma once

#include "base/json.hpp"

namespace assay::oracle {

/// True if `value` meets the JSON Schema. It knows types, `const`, `enum`, properties, items, their counts,
/// numeric bounds, patterns and references into `$defs`. Any other keyword is taken to hold.
bool satisfies(const Json& value, const Json& schema);

} // namespace assay::oracle
