#pragma once

// Ollama gets the mirror in a store of its own, so the user's store is only read.

#include "engines/kind.hpp"

namespace assay::engine::ollama {

/// True if the command starts Ollama, or the arm says that it does.
bool is_in_command(const ArmSpec& arm);

/// A command that names a store is taken to mean the only model in it.
bool lacks_model(const ArmSpec& arm);

/// A twin keeps its model's template, renderer, parser, system message and stop strings.
void load_mirror(ArmSpec& arm, const MirrorPlace& place);

} // namespace assay::engine::ollama
