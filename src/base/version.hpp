#pragma once

#include <string_view>

namespace assay {

std::string_view version();

} // namespace assay
