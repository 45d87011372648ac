#include "report/markdown_text.hpp"

#include "base/text.hpp"

#include <fmt/format.h>

namespace assay::report {

std::string markdown_text(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    if (c == '<' || c == '>' || c == '&') {
      result += c == '<' ? "&lt;" : (c == '>' ? "&gt;" : "&amp;");
    } else {
      result += contains("\\`*_[]|~$#", {&c, 1}) ? fmt::format("\\{}", c) : std::string(1, c);
    }
  }
  // GitHub finds mentions and bare links after unescaping, so these need an invisible break.
  for (const std::string_view opening : {"@", "://", "www."}) {
    result = replace_all(result, opening, fmt::format("{}&#8203;{}", opening[0], opening.substr(1)));
  }
  return result;
}

std::string markdown_block(const std::vector<std::string>& lines, std::string_view language) {
  std::string body;
  for (const std::string& line : lines) {
    body += printable(line) + "\n";
  }
  std::string fence = "```";
  while (contains(body, fence)) {
    fence += '`';
  }
  return fmt::format("{0}{1}\n{2}{0}\n", fence, language, body);
}

} // namespace assay::report
