#pragma once

#include "base/signature.hpp"
#include "features/publish/manifest.hpp"

namespace assay::publication {

struct Choices {
  bool transcripts = false;
  std::vector<std::string> redact;
  std::vector<std::string> keep;
  std::optional<SigningKey> key;
};

/// Each makes `target` whole or not at all, and throws UsageError if something is there. `combine` takes
/// publications, which must verify.
Manifest publish(const fs::path& run, const fs::path& target, const Choices& choices);
Manifest combine(const std::vector<std::string>& publications, const fs::path& target,
                 const Choices& choices);

} // namespace assay::publication
