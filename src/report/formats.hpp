#pragma once

// Text from engines, models and users stays text in each of these.

#include "report/result.hpp"

namespace assay::report {

constexpr int k_json_schema = 1;

/// One screen, the verdict first.
std::string to_terminal(const Result& result, bool colour);

/// Fit to paste into a pull request.
std::string to_markdown(const Result& result);

/// What `to_markdown` gives for a plan's run.
std::string to_comment(const Result& result);

// Parts of both.
std::string markdown_table(const Rows& rows);
std::string markdown_details(const Row& row);
/// `title` and `body` are Markdown already.
std::string markdown_folded(const std::string& title, const std::string& body, bool open = false);

Json row_json(const Row& row);
Json to_result_json(const Result& result);

} // namespace assay::report
