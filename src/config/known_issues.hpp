#pragma once

#include "base/record.hpp"
#include "config/toml.hpp"

namespace assay {

/// A failure that has been filed, and so does not block.
struct KnownIssue {
  std::string check;     ///< An id or a group; empty for all of an item.
  std::string case_name; ///< Empty for every case.
  std::string link;
  std::string item; ///< Of a plan; empty for every item.
  /// An engine's crash or hang is waived only by an entry that says so.
  std::optional<bool> crash;
  std::optional<bool> hang;
};
ASSAY_RECORD(KnownIssue, check, case_name, link, item, crash, hang)

/// The `[[known_issues]]` of a file. Each names one of `checks`. Throws UsageError.
std::vector<KnownIssue> parse_known_issues(const TomlValue& list, const std::vector<std::string>& checks);

} // namespace assay
