#pragma once

// What the terminal and Markdown reports both say of rows.

#include "report/result.hpp"

namespace assay::report {

/// "PASS", "FAIL" or "NO VERDICT".
std::string verdict_word(Verdict verdict);

/// "pass", "FAIL", "fixed", "preexisting" and so on.
std::string status_word(const Row& row);

/// The id, with the case if there is one.
std::string row_label(const Row& row);

/// The summary, with the link of its known issue.
std::string row_finding(const Row& row);

/// Whether the row gets a line of its own. The rest are only counted.
bool stands_out(const Row& row);

/// The rows that stand out: those that block, then the others in their order.
Rows leading_rows(const Result& result);

/// "api 14, cache 6": how many rows of this status each group has that do not stand out.
std::string quiet_counts(const Result& result, Status status);

/// The arms, the host and the run's settings.
std::vector<std::string> setup_lines(const Result& result);

} // namespace assay::report
