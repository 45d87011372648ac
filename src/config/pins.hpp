#pragma once

#include "config/toml.hpp"
#include "protocol/pin_probe.hpp"

namespace assay {

/// Reads the `[[probes]]` of a file. Throws UsageError.
std::vector<PinProbe> parse_pins(const TomlValue& list);

/// Returns the pins of all the engines' engine.toml files.
const std::vector<PinProbe>& shipped_pins();

} // namespace assay
