#include "report/formats.hpp"
#include "report/lines.hpp"
#include "report/markdown_text.hpp"
#include "util/text.hpp"

#include <fmt/format.h>

namespace assay::report {

namespace {

/// A comment on GitHub holds 65,536 characters. `--json` has every line.
constexpr std::size_t k_most_details = 150;

std::string table_of(const Rows& rows) {
  std::string text = "| Result | Check | Finding |\n|---|---|---|\n";
  for (const Row& row : rows) {
    text += fmt::format("| {0}{1}{0} | {2} | {3} |\n", row.blocking ? "**" : "", status_word(row),
                        markdown_text(row_label(row)), markdown_text(row_finding(row)));
  }
  return text;
}

std::string folded(const std::string& title, const std::string& body, bool open = false) {
  return fmt::format("\n<details{}><summary>{}</summary>\n\n{}\n</details>\n", open ? " open" : "", title,
                     body);
}

std::string details_of(const Row& row) {
  std::vector<std::string> lines = row.details;
  if (lines.size() > k_most_details) {
    lines.resize(k_most_details);
    lines.push_back(fmt::format("and {} more", row.details.size() - k_most_details));
  }
  return folded(markdown_text(row_label(row)), markdown_block(lines), row.blocking && lines.size() <= 20);
}

} // namespace

std::string to_markdown(const Result& result) {
  std::string text = fmt::format("## {}: {}\n", verdict_word(result.verdict), markdown_text(result.headline));
  const Rows leading = leading_rows(result);
  if (!leading.empty()) {
    text += "\n" + table_of(leading);
  }
  for (const std::string& note : result.notes) {
    text += "\n" + markdown_text(note) + "\n";
  }
  text += "\n" + markdown_block(setup_lines(result));
  for (const Row& row : leading) {
    text += row.details.empty() ? "" : details_of(row);
  }
  Rows others;
  std::ranges::copy_if(result.rows, std::back_inserter(others), std::not_fn(stands_out));
  return others.empty() ? text : text + folded(count_of(others.size(), "other case"), table_of(others));
}

} // namespace assay::report
