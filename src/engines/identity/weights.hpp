#pragma once

#include "engines/identity/locate.hpp"

namespace assay::engine {

/// Adds the digests of the model's files and, where they are on this machine, what they say.
void add_weights(const Location& location, Facts& facts);

} // namespace assay::engine
