#pragma once

#include "gate/rules.hpp"
#include "report/result.hpp"

namespace assay::features {

/// Reads the rules of these files, in order. Throws UsageError.
std::vector<gate::Rule> read_defaults(const std::vector<std::string>& files);

/// Appends the winner of a passing run to its file of defaults, if it has one.
void write_rule(const Tuning& tuning, report::Result& result);

} // namespace assay::features
