#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace assay {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Instant = std::chrono::time_point<Clock, Seconds>;

/// Reads "90", "90s", "15m", "1.5h", "1h 30min". Throws UsageError on anything else, and on zero.
Seconds parse_duration(std::string_view text);

/// "340 ms", "12 s", "3 min 20 s".
std::string format_duration(Seconds duration);

/// The present time in UTC, in a `strftime` format.
std::string utc_now(const char* format = "%Y-%m-%dT%H:%M:%SZ");

} // namespace assay
