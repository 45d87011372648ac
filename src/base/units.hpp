#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

struct Unit {
  std::vector<std::string_view> spellings; ///< These are in lower case. "" matches a bare number.
  double scale;
};

/// Sums the "number unit" terms of `text`. Throws UsageError, saying that `expected` was wanted, unless the
/// whole text is such terms and their sum is above zero.
double parse_quantity(std::string_view text, const std::vector<Unit>& units, std::string_view expected);

/// Parses a size such as "512M" or "8 GiB".
std::int64_t parse_bytes(std::string_view text);

/// Returns text such as "138 MiB" or "23.5 GiB".
std::string format_bytes(std::int64_t bytes);

} // namespace assay
