#pragma once

#include <string>
#include <string_view>

namespace assay {

/// One Zstandard frame.
std::string compress(std::string_view data);

} // namespace assay
