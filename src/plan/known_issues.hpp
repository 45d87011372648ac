#pragma once

#include "plan/toml.hpp"
#include "util/record.hpp"

namespace assay {

/// A failure that has been filed, and so does not block.
struct KnownIssue {
  std::string check;     ///< An id or a group.
  std::string case_name; ///< Empty for every case.
  std::string link;
};
ASSAY_RECORD(KnownIssue, check, case_name, link)

/// The `[[known_issues]]` of a file. Each names one of `checks`. Throws UsageError.
std::vector<KnownIssue> parse_known_issues(const TomlValue& list, const std::vector<std::string>& checks);

} // namespace assay
