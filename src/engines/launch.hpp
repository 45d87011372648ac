#pragma once

#include "config/arm.hpp"

namespace assay::engine {

/// The arm with `port` where `{port}` stands in it or, if nowhere, where known engines take it.
ArmSpec with_port(ArmSpec arm, int port);

/// assay's own environment with the arm's over it.
Environment environment_of(const ArmSpec& arm);

/// The program that the first of `words` names, when run in `directory`. Throws UsageError if there is none.
fs::path program_of(const ArmSpec& arm, const std::vector<std::string>& words, const fs::path& directory);

/// What `program_of` would say against it, if anything.
std::optional<std::string> why_not_runnable(const ArmSpec& arm, const std::vector<std::string>& words,
                                            const fs::path& directory);

} // namespace assay::engine
