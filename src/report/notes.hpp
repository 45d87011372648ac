#pragma once

#include "report/result.hpp"

namespace assay::report {

/// "llama-server b1-3c585b3, model.gguf".
std::string arm_label(const Facts& facts);

/// What differs between the compared arms, and how speed was measured.
std::vector<std::string> notes_on(const Result& result);

} // namespace assay::report
