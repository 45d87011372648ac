#pragma once

#include "engines/identity/locate.hpp"

namespace assay::engine {

/// Adds what can be seen of the server at its location: the hashes of its code and its weights, what its
/// model's files say, its toolchain and its devices.
void add_identity(const Location& location, Facts& facts);

/// Returns the facts of a launched arm, with each of its files hashed as it now is on disk.
Facts rehashed(Facts facts);

} // namespace assay::engine
