#pragma once

#include "engines/identity/locate.hpp"

namespace assay::engine {

/// Returns the settings that flags and engine variables give, with one name for all of a setting's spellings.
/// A flag outranks a variable. A setting that cannot change an answer or its speed, such as a port, is left
/// out.
///
/// Profiles are shared, so no value here may be a secret. A value is kept only if it is a number, a switch or
/// that of a known setting. Any other becomes four digits of its hash.
Json launch_settings(const std::vector<std::string>& arguments, const Environment& environment);

/// Returns the settings of the engine's process, overridden by what the engine reports. If the process cannot
/// be read, the reading has only the reported ones, and `absent` says why.
Reading read_settings(const Location& location, const Facts& facts);

} // namespace assay::engine
