#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

constexpr std::string_view k_replacement_character = "\xef\xbf\xbd";

struct Character {
  std::string_view bytes;
  std::optional<char32_t> code; ///< Absent for a byte that is not valid UTF-8.
};

std::vector<Character> characters(std::string_view text);

/// Returns the offset of the first byte that is not valid UTF-8.
std::optional<std::size_t> find_invalid_utf8(std::string_view text);

std::string utf8_of(char32_t code);

/// Normalizes valid UTF-8 to NFD, or to NFC if `composed`. With `compatible` the forms are NFKD and NFKC.
std::string normal_form(std::string_view text, bool composed, bool compatible);

} // namespace assay
