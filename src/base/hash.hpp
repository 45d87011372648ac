#pragma once

#include "base/file.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace assay {

/// Returns the digest in hexadecimal.
std::string sha256(std::string_view data);

/// Hashes the concatenated contents of the files. Returns an empty string if one cannot be read.
std::string sha256_of_files(const std::vector<fs::path>& paths);

std::string base64(std::string_view data);

} // namespace assay
