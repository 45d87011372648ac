#pragma once

#include "report/result.hpp"

namespace assay::report {

/// "issues/api.stream-openai-chat": the path in the run's folder of a failure's .md and .sh, less the ending.
std::string issue_stem(const Row& row);

/// A shell script that sends the failure's requests to the server at its first argument.
std::string reproduction_script(const Row& row);

/// A bug report that is ready to file.
std::string issue_text(const Row& row, const Result& result);

/// Writes an issue with its script for each failure that has a reproduction. Both are fit to share: a script
/// that holds the user's prompts goes to `private/`, and the one in `issues/` only runs it.
void write_issues(const Result& result);

} // namespace assay::report
