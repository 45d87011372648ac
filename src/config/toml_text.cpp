#include "config/toml_text.hpp"

#include "base/text.hpp"

#include <fmt/format.h>

namespace assay {

std::string toml_key(const std::string& key) {
  const auto bare = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  return !key.empty() && std::ranges::all_of(key, bare) ? key : toml_value(key);
}

std::string toml_value(const Json& value) {
  std::vector<std::string> parts;
  std::ranges::transform(value.items(), std::back_inserter(parts), toml_value);
  for (const auto& [key, item] : value.members()) {
    if (!item.is_null()) {
      parts.push_back(toml_key(key) + " = " + toml_value(item));
    }
  }
  if (value.is_array()) {
    return "[" + join(parts, ", ") + "]";
  }
  // A literal string spares a pattern from having its backslashes doubled.
  if (const std::string text = value.text();
      contains(text, "\\") && !contains(text, "'") && printable(text) == text) {
    return "'" + text + "'";
  }
  return value.is_object() ? "{ " + join(parts, ", ") + " }" : replace_all(value.dump(), "\x7f", "\\u007f");
}

std::string toml_lines(const Json& table) {
  std::string text;
  for (const auto& [key, value] : table.members()) {
    if (!value.is_null()) {
      text += fmt::format("{} = {}\n", toml_key(key), toml_value(value));
    }
  }
  return text;
}

} // namespace assay
