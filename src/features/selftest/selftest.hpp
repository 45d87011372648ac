#pragma once

#include "protocol/row.hpp"

namespace assay::features {

/// The first argument of a process that stands in for an engine, with a port and a file for its processes'
/// ids after it.
constexpr std::string_view k_specimen_flag = "--specimen";
int be_specimen(const std::vector<std::string>& arguments);

/// Tries what differs between systems on processes of assay's own. It needs no engine and no network.
Rows self_test();

} // namespace assay::features
