#pragma once

// What the terminal and Markdown reports both say of rows.

#include "report/result.hpp"

namespace assay::report {

/// "PASS", "FAIL" or "NO VERDICT".
std::string verdict_word(Verdict verdict);

/// "pass", "FAIL", "fixed", "preexisting" and so on.
std::string status_word(const Row& row);

/// The case, after what tells its step from the others of its item.
std::string full_case(const Row& row);

/// The id, with that if there is any.
std::string row_label(const Row& row);

/// The summary, with the link of its known issue.
std::string row_finding(const Row& row);

/// Whether the row gets a line of its own. The rest are only counted.
bool stands_out(const Row& row);

/// The rows that stand out: those that block, then the others in their order.
/// If there are none and the reader needs `reasons`, the skips.
Rows leading_rows(const Rows& all, bool reasons);

/// "api 14, cache 6": how many rows of this status each group has that do not stand out.
std::string quiet_counts(const Rows& rows, Status status);

/// The processor, memory and system.
std::string host_label(const Result& result);

/// assay's version, and the run's time and settings.
std::string run_label(const Result& result);

/// Each distinct engine, with its version or else its executable's hash.
std::vector<std::string> engine_versions(const Result& result);

/// These arms, the host, the facts and the run's settings.
std::vector<std::string> setup_lines(const Result& result, const std::vector<ArmSpec>& arms);

} // namespace assay::report
