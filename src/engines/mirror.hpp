#pragma once

// Turns an arm's command into one that loads the mirror.

#include "engines/kind.hpp"

namespace assay::engine {

/// True if the command has `{model}`, or starts a known engine and names no model.
bool lacks_model(const ArmSpec& arm);

/// Writes a mirror, and returns the arm changed to load it. If the arm has a model of its own, the mirror is
/// like that one. Throws Error, saying why the arm can have none.
ArmSpec on_mirror(ArmSpec arm, const MirrorPlace& place);

} // namespace assay::engine
