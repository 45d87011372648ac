#include "base/csv.hpp"

#include "base/error.hpp"
#include "base/pattern.hpp"
#include "base/text.hpp"

namespace assay {

namespace {

constexpr std::size_t k_max_file_bytes = std::size_t{64} << 20U;
constexpr std::size_t k_rows_above_header = 50;

std::string column_key(std::string_view name) {
  return replace_all(replace_all(lower(trim(name)), " ", "_"), "-", "_");
}

struct Parsed {
  std::vector<Csv::Row> rows;
  int open_quote_line = 0;
};

Parsed parse(std::string_view text, char separator) {
  Parsed parsed;
  Csv::Row row{1, {""}};
  int line = 1;
  const auto end_row = [&] {
    if (std::ranges::any_of(row.cells, [](const std::string& cell) { return !trim(cell).empty(); })) {
      parsed.rows.push_back(row);
    }
    row = {line, {""}};
  };
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool quoted = parsed.open_quote_line > 0;
    line += c == '\n' ? 1 : 0;
    if (c == '"' && quoted && text.substr(i + 1).starts_with('"')) {
      row.cells.back() += text[++i];
    } else if (c == '"' && (quoted || trim(row.cells.back()).empty())) {
      parsed.open_quote_line = quoted ? 0 : line;
    } else if (!quoted && c == separator) {
      row.cells.emplace_back();
    } else if (!quoted && c == '\n') {
      end_row();
    } else {
      row.cells.back() += c;
    }
  }
  end_row();
  return parsed;
}

/// Removes spaces or apostrophes that separate thousands. They count only between groups of three digits.
std::string ungrouped(std::string cell) {
  static const Pattern grouped(
      Pattern::whole(R"([+-]?\d{1,3}([ '\x{a0}\x{2009}\x{202f}\x{2019}]\d{3})+([.,]\d+)?)"));
  if (grouped.is_in(cell)) {
    std::erase_if(cell, [](char c) { return !contains("0123456789+-.,", {&c, 1}); });
  }
  return cell;
}

bool is_ambiguous(const std::string& cell) {
  static const Pattern ambiguous(Pattern::whole(R"([+-]?[1-9]\d{0,2}[.,]\d{3})"));
  return ambiguous.is_in(cell);
}

/// Returns the decimal mark if the cell alone makes it clear, or else zero.
char mark_shown_by(const std::string& cell) {
  static const Pattern decimal_comma(Pattern::whole(R"([+-]?(\d+|\d{1,3}(\.\d{3})+),\d+([eE][+-]?\d+)?)"));
  if (is_ambiguous(cell) || cell.find_first_of(",.") == std::string::npos) {
    return '\0';
  }
  return decimal_comma.is_in(ungrouped(cell)) ? ',' : '.';
}

} // namespace

Csv::Csv(const fs::path& path, const std::vector<std::string>& columns) : m_path(path) {
  const std::string text =
      replace_all(replace_all(read_user_file(path, k_max_file_bytes), "\r\n", "\n"), "\r", "\n");
  // The best header has the most of the columns and, failing that, the most cells.
  std::pair<std::ptrdiff_t, std::size_t> best{-1, 0};
  Row header;
  int open_quote_line = 0;
  for (const char separator : {',', ';', '\t', '|'}) {
    const Parsed parsed = parse(text, separator);
    for (std::size_t i = 0; i < std::min(parsed.rows.size(), k_rows_above_header); ++i) {
      std::vector<std::string> keys;
      std::ranges::transform(parsed.rows[i].cells, std::back_inserter(keys), column_key);
      const auto found = std::ranges::count_if(
          columns, [&](const std::string& name) { return has(keys, column_key(name)); });
      if (const std::pair score(found, keys.size()); score > best) {
        best = score;
        header = parsed.rows[i];
        m_header = keys;
        m_rows.assign(parsed.rows.begin() + static_cast<std::ptrdiff_t>(i) + 1, parsed.rows.end());
        open_quote_line = parsed.open_quote_line;
      }
    }
  }
  if (open_quote_line > 0) {
    refuse({open_quote_line}, "a quotation mark is never closed");
  }
  if (m_header.empty()) {
    throw UsageError("{}: it is empty", path.string());
  }
  for (const std::string& name : columns) {
    if (const auto count = std::ranges::count(m_header, column_key(name)); count != 1) {
      refuse(header, count > 1 ? "two columns are called " + in_quotes(name)
                               : "no column is called " + in_quotes(name) + suggestion(name, header.cells));
    }
  }
}

void Csv::refuse(const Row& row, std::string_view cause) const {
  throw UsageError("{}:{}: {}", m_path.string(), row.line, cause);
}

std::string Csv::text(const Row& row, const std::string& column) const {
  const auto index =
      static_cast<std::size_t>(std::ranges::find(m_header, column_key(column)) - m_header.begin());
  return index < row.cells.size() ? std::string(trim(row.cells[index])) : "";
}

/// "1,234" and "1.234" could each be either of two numbers, so another cell of the column must show which
/// mark is decimal. If none does, a point is taken to be.
char Csv::decimal_mark(const Row& row, const std::string& column) const {
  const std::string cell = text(row, column);
  if (!is_ambiguous(cell)) {
    return mark_shown_by(cell) == ',' ? ',' : '.';
  }
  const auto [mark, is_new] = m_decimal_marks.emplace(column, '\0');
  for (auto other = m_rows.begin(); is_new && mark->second == '\0' && other != m_rows.end(); ++other) {
    mark->second = mark_shown_by(text(*other, column));
  }
  if (mark->second == '\0' && contains(cell, ",")) {
    refuse(row, fmt::format("{}: the comma in {} could mark thousands or decimals; save the column with a "
                            "decimal point and no separators",
                            column, in_quotes(cell)));
  }
  return mark->second == ',' ? ',' : '.';
}

std::optional<double> Csv::number(const Row& row, const std::string& column) const {
  static const Pattern thousands(Pattern::whole(R"([+-]?\d{1,3}(,\d{3})+(\.\d*)?)"));
  std::string cell = ungrouped(text(row, column));
  if (cell.empty()) {
    return std::nullopt;
  }
  if (decimal_mark(row, column) == ',') {
    cell = replace_all(replace_all(cell, ".", ""), ",", ".");
  } else if (thousands.is_in(cell)) {
    cell = replace_all(cell, ",", "");
  }
  const auto value = parse_number(cell);
  if (!value) {
    refuse(row, fmt::format("{}: {} is not a number", column, in_quotes(text(row, column))));
  }
  return value;
}

} // namespace assay
