#pragma once

#include "report/result.hpp"

namespace assay::report {

/// Returns the path of a failure's .md and .sh files in the run folder, without the extension, such as
/// "issues/api.stream-openai-chat".
std::string issue_stem(const Row& row);

/// Returns a shell script that sends the failure's requests to the URL given as its first argument.
std::string reproduction_script(const Row& row);

/// Returns a bug report that is ready to file.
std::string issue_text(const Row& row, const Result& result);

/// Writes an issue and its script for each failure that has a reproduction. Both are safe to share: a script
/// that holds the user's prompts goes to `private/`, and the one in `issues/` only runs it.
void write_issues(const Result& result);

} // namespace assay::report
