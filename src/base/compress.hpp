#pragma once

#include <string>
#include <string_view>

namespace assay {

/// Compresses `data` into one Zstandard frame.
std::string compress(std::string_view data);

/// Reverses `compress`. Throws Error if the frame is damaged.
std::string decompress(std::string_view frame);

} // namespace assay
