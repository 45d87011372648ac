#pragma once

#include "engines/kind.hpp"

namespace assay::engine::llama_cpp {

/// llama.cpp's programs take each flag as a variable with this prefix too.
constexpr const char* k_variable_prefix = "LLAMA_ARG_";

/// Adds the model file's sampling defaults, which the server uses where nothing overrides them.
void apply_metadata(const Location& location, const model::Metadata& metadata, Facts& facts);

std::optional<Projector> projector(const ArmSpec& started);

} // namespace assay::engine::llama_cpp
