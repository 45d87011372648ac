#pragma once

#include "util/file.hpp"
#include "util/json.hpp"

namespace assay::model {

/// The key-value pairs that open a GGUF file. Throws Error, naming the file and the offset.
Json read_gguf_header(const fs::path& path);

} // namespace assay::model
