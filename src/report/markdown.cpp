#include "base/text.hpp"
#include "report/figures.hpp"
#include "report/formats.hpp"
#include "report/lines.hpp"
#include "report/markdown_text.hpp"

#include <fmt/format.h>

namespace assay::report {

namespace {

/// Details are limited because a GitHub comment holds 65,536 characters. `--json` has every line.
constexpr std::size_t k_most_details = 150;

} // namespace

std::string markdown_table(const Rows& rows) {
  std::string text = "| Result | Check | Finding |\n|---|---|---|\n";
  for (const Row& row : rows) {
    text += fmt::format("| {0}{1}{0} | {2} | {3} |\n", row.blocking ? "**" : "", status_word(row),
                        markdown_text(row_label(row)), markdown_text(row_finding(row)));
  }
  return text;
}

std::string markdown_folded(const std::string& title, const std::string& body, bool open) {
  return fmt::format("\n<details{}><summary>{}</summary>\n\n{}\n</details>\n", open ? " open" : "", title,
                     body);
}

std::string markdown_details(const Row& row) {
  std::vector<std::string> lines = row.details;
  if (lines.size() > k_most_details) {
    lines.resize(k_most_details);
    lines.push_back(fmt::format("and {} more", row.details.size() - k_most_details));
  }
  return markdown_folded(markdown_text(row_label(row)), markdown_block(lines),
                         row.blocking && lines.size() <= 20);
}

std::string to_markdown(const Result& result) {
  if (!result.header.plan.sections.empty()) {
    return to_comment(result);
  }
  std::string text = fmt::format("## {}: {}\n", verdict_word(result.verdict), markdown_text(result.headline));
  const Rows leading = leading_rows(result.rows, result.verdict == Verdict::unresolved);
  if (!leading.empty()) {
    text += "\n" + markdown_table(leading);
  }
  for (const auto& [title, lines, table] : tables_of(result)) {
    text += fmt::format("\n### {}\n\n{}", markdown_text(title), to_markdown(table));
  }
  for (const std::string& note : result.notes) {
    text += "\n" + markdown_text(note) + "\n";
  }
  text += "\n" + markdown_block(setup_lines(result, result.header.plan.arms));
  for (const Row& row : leading) {
    text += row.details.empty() ? "" : markdown_details(row);
  }
  Rows others;
  std::ranges::copy_if(result.rows, std::back_inserter(others), std::not_fn(stands_out));
  return others.empty()
             ? text
             : text + markdown_folded(count_of(others.size(), "other case"), markdown_table(others));
}

} // namespace assay::report
