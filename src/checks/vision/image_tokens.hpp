#pragma once

#include "checks/profile/expected.hpp"

namespace assay::checks {

/// Explains why image token counts differ from those expected, from which of them differ.
Miss diagnose_image_tokens(const PinnedValues& expected, const Readings& seen, const std::string& name);

/// Returns "flat" if every image size has the same count, and otherwise "dynamic".
std::string scaling_of(const std::vector<double>& size_counts);

} // namespace assay::checks
