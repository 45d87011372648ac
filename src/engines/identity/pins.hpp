#pragma once

#include "config/pins.hpp"
#include "engines/identity/locate.hpp"

namespace assay::engine {

/// This holds a server's log, or the reason that it has none that can be trusted.
struct ServerLog {
  std::optional<std::string> text;
  std::string absent;
  bool of_one_launch = false; ///< If false, the log may hold earlier servers' lines.
};

/// Returns the part of the log that this server printed or, for `PinProbe::Window::load`, the part about the
/// latest load of its model.
ServerLog window_of(ServerLog log, PinProbe::Window window, const Facts& facts, int port);

Reading read_pin(const PinProbe& probe, const Location& location, const Facts& facts, const ServerLog& log);

} // namespace assay::engine
