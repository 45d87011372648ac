#pragma once

#include "engines/identity/locate.hpp"

namespace assay::engine {

/// The settings that flags and engine variables give, as an object with one name for all of a setting's
/// spellings. A flag outranks a variable. What cannot change an answer or its speed is left out, such as a
/// port.
///
/// Profiles are shared, so no value here may be a secret. One is kept as it is only if it is a number, a
/// switch or that of a known setting. Any other is kept as four digits of its hash.
Json launch_settings(const std::vector<std::string>& arguments, const Environment& environment);

/// Those of the engine's process, under what the engine reports of itself. If the process cannot be read, the
/// reading has only the latter, and `absent` says why.
Reading read_settings(const Location& location, const Facts& facts);

} // namespace assay::engine
