#include "base/units.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <algorithm>

namespace assay {

namespace {

constexpr double k_mebibyte = 1024.0 * 1024.0;
constexpr double k_gibibyte = 1024.0 * k_mebibyte;
constexpr double k_largest_quantity = 1e15;

std::string_view take_while(std::string_view& text, std::string_view allowed) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(allowed));
  text = trim(text.substr(taken.size()));
  return taken;
}

} // namespace

double parse_quantity(std::string_view text, const std::vector<Unit>& units, std::string_view expected) {
  const std::string lowered = lower(text);
  std::string_view rest = trim(lowered);
  double total = 0;
  while (!rest.empty()) {
    const auto number = parse_number(take_while(rest, "0123456789."));
    const std::string_view spelling = take_while(rest, "abcdefghijklmnopqrstuvwxyz%");
    const auto unit = std::ranges::find_if(units, [&](const Unit& u) { return has(u.spellings, spelling); });
    // "1m30" could mean seconds or be a typo, so only a lone number may omit its unit.
    if (!number || unit == units.end() || (spelling.empty() && (total > 0 || !rest.empty()))) {
      total = 0;
      break;
    }
    total += *number * unit->scale;
  }
  if (total <= 0 || total > k_largest_quantity) {
    throw UsageError("{} is not {}", in_quotes(text), expected);
  }
  return total;
}

std::int64_t parse_bytes(std::string_view text) {
  return static_cast<std::int64_t>(
      parse_quantity(text, {{{"m", "mb", "mib"}, k_mebibyte}, {{"g", "gb", "gib"}, k_gibibyte}},
                     "a size such as 512M or 24G"));
}

std::string format_bytes(std::int64_t bytes) {
  const auto size = static_cast<double>(bytes);
  return size < k_gibibyte ? fmt::format("{:.0f} MiB", size / k_mebibyte)
                           : fmt::format("{:.1f} GiB", size / k_gibibyte);
}

} // namespace assay
