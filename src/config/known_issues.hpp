#pragma once

#include "base/record.hpp"
#include "config/toml.hpp"

namespace assay {

/// A failure that has been filed, and so does not fail the run.
struct KnownIssue {
  std::string check;     ///< A check's id or group. If empty, it covers every check of `item`.
  std::string case_name; ///< If empty, it covers every case.
  std::string link;
  std::string item; ///< A plan item's name. If empty, it covers every item.
  /// An engine's crash or hang is waived only if the entry sets the matching flag.
  std::optional<bool> crash;
  std::optional<bool> hang;
};
ASSAY_RECORD(KnownIssue, check, case_name, link, item, crash, hang)

/// Parses a file's `[[known_issues]]`. A check that an entry names must be in `checks`. Throws UsageError.
std::vector<KnownIssue> parse_known_issues(const TomlValue& list, const std::vector<std::string>& checks);

} // namespace assay
