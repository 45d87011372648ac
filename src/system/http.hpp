#pragma once

#include "base/time.hpp"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace assay::http {

constexpr std::size_t k_max_body_bytes = std::size_t{64} << 20U;

struct Call {
  std::string url;
  std::optional<std::string> body; ///< This JSON is POSTed. Without it the call is a GET.
  std::string bearer_token;
  Seconds delay{};   ///< The call is sent this long after `perform` starts.
  Seconds timeout{}; ///< The reply must end this long after sending.
  std::optional<Seconds> hang_up_after;
  std::optional<int> hang_up_after_lines;    ///< Blank lines are not counted.
  std::optional<Seconds> first_within;       ///< The body must begin this long after sending.
  std::optional<Seconds> most_silence;       ///< The body may then pause for this long.
  std::size_t most_bytes = k_max_body_bytes; ///< A larger body ends the call.
};

/// The body had grown to `end` bytes at time `at`, counted from sending.
struct Arrival {
  std::size_t end = 0;
  Seconds at{};
};

enum class Ending { complete, unreachable, cut_off, timed_out, hung_up, too_large };

struct Response {
  Ending ending = Ending::complete;
  int status = 0;
  std::string body;
  std::vector<Arrival> arrivals;
  std::string error;
  Instant sent;
  Seconds elapsed{};
};

/// Makes the calls at once, on this thread, each on a connection of its own. Bytes are stamped as they arrive
/// and nothing is parsed. `give_up` is asked several times a second, and times out what is unfinished.
/// Throws Interrupted.
std::vector<Response> perform(const std::vector<Call>& calls, const std::function<bool()>& give_up = {});

} // namespace assay::http
