#include "util/utf8.hpp"

#include <utf8proc.h>

namespace assay {

namespace {

Character first_character(std::string_view text) {
  utf8proc_int32_t code = 0;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       static_cast<utf8proc_ssize_t>(text.size()), &code);
  if (length <= 0) {
    return {text.substr(0, 1), std::nullopt};
  }
  return {text.substr(0, static_cast<std::size_t>(length)), static_cast<char32_t>(code)};
}

} // namespace

std::vector<Character> characters(std::string_view text) {
  std::vector<Character> result;
  while (!text.empty()) {
    result.push_back(first_character(text));
    text.remove_prefix(result.back().bytes.size());
  }
  return result;
}

std::optional<std::size_t> find_invalid_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const Character character = first_character(text.substr(at));
    if (!character.code) {
      return at;
    }
    at += character.bytes.size();
  }
  return std::nullopt;
}

} // namespace assay
