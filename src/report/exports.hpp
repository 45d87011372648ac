// Converts a report's JSON to formats that other programs read.
#pragma once

#include "base/json.hpp"
#include "report/table.hpp"

namespace assay::report {

/// Returns one row for each trial of a campaign, or else for each case of each check.
Table sheet_of(const Json& report);

/// Writes RFC 4180 CSV. A cell that a spreadsheet would read as a formula is prefixed with an apostrophe.
std::string to_csv(const Table& table);

/// Writes one test case for each row. Only blocking rows fail, so a build server agrees with the exit code.
std::string to_junit(const Json& report);

/// Escapes text for an XML or HTML element or attribute. Control characters become backslash escapes.
std::string markup_text(std::string_view text);

} // namespace assay::report
