#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

/// A PCRE2 expression over UTF-8, in which `^` and `$` match at each line.
class Pattern {
public:
  struct Match {
    std::size_t begin = 0;
    std::size_t end = 0;
    std::string captured; ///< The first group that matched, or else the whole match.
  };

  /// Throws UsageError.
  explicit Pattern(const std::string& expression);

  /// Throws Error if the expression backtracks past PCRE2's limit.
  std::optional<Match> find(std::string_view text, std::size_t from = 0) const;
  std::vector<Match> find_all(std::string_view text) const;
  bool is_in(std::string_view text) const { return find(text).has_value(); }

  /// Returns an expression that matches `text` literally.
  static std::string literal(std::string_view text);
  /// Anchors `expression`, so that it must match the whole text.
  static std::string whole(std::string_view expression);

private:
  std::string m_expression;
  std::shared_ptr<void> m_code;
};

/// Returns the line of `text` that holds the byte at `offset`.
std::string_view line_at(std::string_view text, std::size_t offset);

} // namespace assay
