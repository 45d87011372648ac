#pragma once

#include "config/toml.hpp"
#include "protocol/pin_probe.hpp"

namespace assay {

/// The `[[probes]]` of a file. Throws UsageError.
std::vector<PinProbe> parse_pins(const TomlValue& list);

/// Those of data/pins.toml.
const std::vector<PinProbe>& shipped_pins();

/// Patterns for the lines that divide an engine's log. The first two capture a port.
struct LogAnchors {
  std::string start; ///< Opens what one server prints.
  std::string ready; ///< Or else, follows all that it prints while loading.
  std::string load;  ///< Opens the load of a model, and names it.
};

LogAnchors log_anchors(const std::string& engine);

} // namespace assay
