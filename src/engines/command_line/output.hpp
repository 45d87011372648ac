#pragma once

// These functions read what generators and benchmarks print.

#include "protocol/probe.hpp"

namespace assay::engine {

/// Turns a finished run of the arm's command into a reply.
Reply read_program_output(const ArmSpec& arm, const Request& request, const Reply& ran);

/// Returns the model that the command's flags name, or else the arm's own.
std::string model_named_by(const ArmSpec& arm);

} // namespace assay::engine
