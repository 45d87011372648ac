#pragma once

// A plan is stored, so it holds no secret: it holds `{env:NAME}`, which is filled in at each launch.

#include "config/arm.hpp"

namespace assay {

/// Replaces each key, token and password in the arm's command and environment with `{env:NAME}`, and returns
/// those variables.
Environment extract_secrets(ArmSpec& arm);

/// This is an arm with its secrets filled in. It is never stored.
struct RevealedArm {
  ArmSpec spec;
  std::string api_key;
  std::vector<std::string> secrets;

  /// Returns `text` with the secrets masked.
  std::string redact(std::string text) const;
};

/// Throws UsageError if the arm needs a variable that `environment` lacks.
RevealedArm reveal(const ArmSpec& arm, const Environment& environment);

} // namespace assay
