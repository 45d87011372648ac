#pragma once

// Writing TOML.

#include "base/json.hpp"

namespace assay {

/// Bare if it can be.
std::string toml_key(const std::string& key);

/// On one line.
std::string toml_value(const Json& value);

/// A line for each member that is not null.
std::string toml_lines(const Json& table);

} // namespace assay
