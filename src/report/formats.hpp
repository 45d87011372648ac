#pragma once

// Text from engines, models and users stays text in each of these.

#include "report/result.hpp"

namespace assay::report {

constexpr int k_json_schema = 1;

/// One screen, the verdict first.
std::string to_terminal(const Result& result, bool colour);

/// Fit to paste into a pull request.
std::string to_markdown(const Result& result);

Json to_result_json(const Result& result);

} // namespace assay::report
