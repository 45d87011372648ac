#pragma once

#include "protocol/arm_spec.hpp"
#include "system/process.hpp"

namespace assay {

/// Reads an arm as it is typed. Throws UsageError.
ArmSpec parse_arm(const std::string& name, std::string_view text);

/// A command whose leading `NAME=value` words are its environment. Throws UsageError.
ArmSpec command_of(const std::vector<std::string>& words);

/// The server's root, whether it was given bare, with a slash or as an OpenAI client's base URL. Throws
/// UsageError.
std::string server_root(std::string_view word);

/// The arm as it would be typed.
std::string arm_text(const ArmSpec& arm);

} // namespace assay
