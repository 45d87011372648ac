#pragma once

#include "model/checkpoint.hpp"

namespace assay::model {

/// The key-value pairs that open a GGUF file. Throws UsageError, naming the file and the offset.
Json read_gguf_header(const fs::path& path);

/// The settings and tensors of one file, which point into `bytes`. Throws UsageError.
Checkpoint parse_gguf(std::string_view bytes, const fs::path& path);

/// With its other parts, if it is split. Throws UsageError.
Checkpoint open_gguf(const fs::path& path);

} // namespace assay::model
