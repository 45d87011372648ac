// A report's JSON as other programs take it.
#pragma once

#include "base/json.hpp"
#include "report/table.hpp"

namespace assay::report {

/// A row for each trial of a campaign, or else for each case of each check.
Table sheet_of(const Json& report);

/// By RFC 4180. A cell that a spreadsheet would take for a formula opens with an apostrophe.
std::string to_csv(const Table& table);

/// A test case for each row. It fails only where the row blocks, so a build server agrees with the exit code.
std::string to_junit(const Json& report);

/// Fit for an element or an attribute of XML or HTML. Controls become backslash escapes.
std::string markup_text(std::string_view text);

} // namespace assay::report
