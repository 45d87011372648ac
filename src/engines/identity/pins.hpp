#pragma once

#include "config/pins.hpp"
#include "engines/identity/locate.hpp"

namespace assay::engine {

/// A server's log, or why it has none that can be trusted.
struct ServerLog {
  std::optional<std::string> text;
  std::string absent;
  bool of_one_launch = false; ///< Otherwise it may hold earlier servers' lines.
};

/// The part of the log that can speak for this server or, for `PinProbe::Window::load`, for the latest load
/// of its model.
ServerLog window_of(ServerLog log, PinProbe::Window window, const Facts& facts, int port);

Reading read_pin(const PinProbe& probe, const Location& location, const Facts& facts, const ServerLog& log);

} // namespace assay::engine
