#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay::report {

/// `text` on one line, where no part of it can become markup, a link, a mention or a table's edge.
std::string markdown_text(std::string_view text);

/// A fenced block that no line can close.
std::string markdown_block(const std::vector<std::string>& lines, std::string_view language = "text");

} // namespace assay::report
