#pragma once

// What generators and benchmarks print.

#include "protocol/probe.hpp"

namespace assay::engine {

/// The reply that a finished run of the arm's command amounts to.
Reply read_program_output(const ArmSpec& arm, const Request& request, const Reply& ran);

/// The model that the command's flags name, if any.
std::string model_named_by(const ArmSpec& arm);

} // namespace assay::engine
