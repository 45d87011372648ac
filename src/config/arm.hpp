#pragma once

#include "protocol/arm_spec.hpp"
#include "system/process.hpp"

namespace assay {

/// Reads an arm as it is typed. Throws UsageError.
ArmSpec parse_arm(const std::string& name, std::string_view text);

/// Makes an arm of a command, whose leading `NAME=value` words become its environment. Throws UsageError.
ArmSpec command_of(const std::vector<std::string>& words);

/// Returns the server's root URL, whether it was given without a scheme, with a slash or as an OpenAI
/// client's base URL. Throws UsageError.
std::string server_root(std::string_view word);

/// Returns the arm as it would be typed.
std::string arm_text(const ArmSpec& arm);

} // namespace assay
