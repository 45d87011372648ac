#pragma once

#include "protocol/row.hpp"

namespace assay::features {

/// This first argument makes assay stand in for an engine. A port and a file for its processes' ids follow
/// it.
constexpr std::string_view k_stand_in_flag = "--specimen";
int run_stand_in(const std::vector<std::string>& arguments);

/// Tests the platform-specific code on assay's own processes. It needs no engine and no network.
Rows self_test();

} // namespace assay::features
