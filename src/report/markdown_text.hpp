#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay::report {

/// Escapes `text` onto one line, so that no part of it can become markup, a link, a mention or a cell border.
std::string markdown_text(std::string_view text);

/// Returns a fenced code block, with a fence that none of the lines can close.
std::string markdown_block(const std::vector<std::string>& lines, std::string_view language = "text");

} // namespace assay::report
