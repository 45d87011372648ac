#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace assay {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Instant = std::chrono::time_point<Clock, Seconds>;

/// Parses text such as "90", "90s", "15m", "1.5h" or "1h 30min". Throws UsageError on anything else, and on
/// zero.
Seconds parse_duration(std::string_view text);

/// Returns text such as "340 ms", "12 s" or "3 min 20 s".
std::string format_duration(Seconds duration);

/// Formats the current UTC time with `strftime`.
std::string utc_now(const char* format = "%Y-%m-%dT%H:%M:%SZ");

} // namespace assay
