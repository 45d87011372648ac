#pragma once

#include "model/checkpoint.hpp"

namespace assay::model {

/// Parses the tensors of one file as they are stored. They point into `bytes`. Throws UsageError.
Tensors parse_safetensors(std::string_view bytes, const fs::path& path);

/// Combines each set of packed weights, scales and biases into one tensor, as `checkpoint.settings`
/// describes. Throws UsageError and Unsupported.
void join_quantized(Checkpoint& checkpoint);

/// Opens a folder with a config.json and one or more safetensors files. Throws UsageError and Unsupported.
Checkpoint open_safetensors(const fs::path& folder);

} // namespace assay::model
