#pragma once

#include <string>
#include <string_view>

namespace assay {

/// One Zstandard frame.
std::string compress(std::string_view data);

/// Throws Error unless `frame` is what `compress` made.
std::string decompress(std::string_view frame);

} // namespace assay
