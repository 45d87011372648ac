// Compares regenerated files with published ones.
#pragma once

#include "base/json.hpp"

namespace assay::publication {

/// Returns the offset at which two texts first differ, if they do. Long numbers may differ in their last
/// digits, as another processor or library rounds them.
std::optional<std::size_t> first_difference(std::string_view published, std::string_view made);

/// Whether what a later assay made has all the outcomes and figures that were published. It may add fields
/// and reword.
bool still_holds(const Json& published, const Json& made);

} // namespace assay::publication
