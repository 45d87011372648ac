#pragma once

// These functions write TOML.

#include "base/json.hpp"

namespace assay {

/// Quotes the key only if it needs quotes.
std::string toml_key(const std::string& key);

/// Writes the value on one line.
std::string toml_value(const Json& value);

/// Writes one line for each member that is not null.
std::string toml_lines(const Json& table);

} // namespace assay
