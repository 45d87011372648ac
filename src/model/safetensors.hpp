#pragma once

#include "model/checkpoint.hpp"

namespace assay::model {

/// The tensors of one file as they are stored, which point into `bytes`. Throws UsageError.
Tensors parse_safetensors(std::string_view bytes, const fs::path& path);

/// Makes one tensor of each set of packed weights, scales and biases, as `checkpoint.settings` describe them.
/// Throws UsageError and Unsupported.
void join_quantized(Checkpoint& checkpoint);

/// A folder with a config.json and one file of tensors, or shards. Throws UsageError and Unsupported.
Checkpoint open_safetensors(const fs::path& folder);

} // namespace assay::model
