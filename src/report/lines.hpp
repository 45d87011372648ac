#pragma once

// The terminal and Markdown reports share this wording.

#include "report/result.hpp"

namespace assay::report {

/// Returns "PASS", "FAIL" or "NO VERDICT".
std::string verdict_word(Verdict verdict);

/// Returns a word such as "pass", "FAIL", "fixed" or "preexisting".
std::string status_word(const Row& row);

/// Returns the step's label followed by the case's name.
std::string full_case(const Row& row);

/// Returns the check's id, followed by `full_case` if that is not empty.
std::string row_label(const Row& row);

/// Returns the summary, with a link to the known issue if there is one.
std::string row_finding(const Row& row);

/// True if the row gets its own line. Other rows are only counted.
bool stands_out(const Row& row);

/// Returns the rows that get their own lines, blocking ones first. If there are none and `reasons` is true,
/// it returns the skipped rows.
Rows leading_rows(const Rows& all, bool reasons);

/// Counts by group the rows of this status that get no line of their own, as in "api 14, cache 6".
std::string quiet_counts(const Rows& rows, Status status);

/// Describes the processor, memory and operating system.
std::string host_label(const Result& result);

/// Describes assay's version, and the run's time and settings.
std::string run_label(const Result& result);

/// Lists each distinct engine, with its version and its executable's hash where they are known.
std::vector<std::string> engine_versions(const Result& result);

/// Describes the given arms, the host, the facts and the run's settings.
std::vector<std::string> setup_lines(const Result& result, const std::vector<ArmSpec>& arms);

} // namespace assay::report
