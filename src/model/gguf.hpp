#pragma once

#include "model/checkpoint.hpp"

namespace assay::model {

/// Reads the key-value pairs at the start of a GGUF file. Throws UsageError, naming the file and the offset.
Json read_gguf_header(const fs::path& path);

/// Parses the settings and tensors of one file. The tensors point into `bytes`. Throws UsageError.
Checkpoint parse_gguf(std::string_view bytes, const fs::path& path);

/// Opens a GGUF file, with its other parts if it is split. Throws UsageError.
Checkpoint open_gguf(const fs::path& path);

} // namespace assay::model
