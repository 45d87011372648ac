#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

struct Unit {
  std::vector<std::string_view> spellings; ///< In lower case; "" is the unit of a bare number.
  double scale;
};

/// Sums the "number unit" terms of `text`. Throws UsageError, saying that `expected` was wanted, unless the
/// whole text is such terms and their sum is above zero.
double parse_quantity(std::string_view text, const std::vector<Unit>& units, std::string_view expected);

/// Reads "512M", "8 GiB".
std::int64_t parse_bytes(std::string_view text);

/// "138 MiB", "23.5 GiB".
std::string format_bytes(std::int64_t bytes);

} // namespace assay
