#include "base/time.hpp"

#include "base/units.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <ctime>

namespace assay {

Seconds parse_duration(std::string_view text) {
  return Seconds(parse_quantity(text,
                                {{{"", "s", "sec", "secs", "second", "seconds"}, 1},
                                 {{"m", "min", "mins", "minute", "minutes"}, 60},
                                 {{"h", "hr", "hrs", "hour", "hours"}, 3600}},
                                "a duration such as 90s, 15m or 1h30m"));
}

std::string format_duration(Seconds duration) {
  if (duration < Seconds(1)) {
    return fmt::format("{:.0f} ms", duration.count() * 1000);
  }
  const long seconds = std::lround(duration.count());
  if (seconds < 100) {
    return fmt::format("{} s", seconds);
  }
  return fmt::format("{} min {} s", seconds / 60, seconds % 60);
}

std::string utc_now(const char* format) {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  gmtime_r(&now, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

} // namespace assay
