#pragma once

// Generates JSON values, and the schemas that they meet.

#include "base/stats/random.hpp"
#include "generate/episodes/spec.hpp"

namespace assay {

/// Returns an object of a few members. Its strings have text of these kinds. Unless it `is_varied`, it holds
/// only strings and small integers, under plain keys.
Json random_object(stats::Random& random, const std::vector<std::size_t>& text_kinds, bool is_varied);

/// Returns an object for each kind of value and of key, which has nothing else.
std::vector<Json> example_objects();

/// Returns a schema that the object meets, written in these styles.
Json schema_for(const Json& object, const std::vector<SchemaStyle>& styles);

/// True if the key means something to a protocol, a schema or a template.
bool is_reserved_key(const std::string& key);

/// Names what the object's members use, such as "number with an exponent".
std::vector<std::string> value_features(const Json& object);

} // namespace assay
