#pragma once

#include "report/result.hpp"

namespace assay::report {

/// Returns text such as "llama-server b1-3c585b3, model.gguf".
std::string arm_label(const Facts& facts);

/// Returns notes on what differs between the compared arms, and on how speed was measured.
std::vector<std::string> notes_on(const Result& result);

} // namespace assay::report
