#include "base/shell.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <cctype>
#include <cstdlib>
#include <optional>

namespace assay {

namespace {

bool is_one_of(char c, std::string_view set) {
  return set.find(c) != std::string_view::npos;
}

/// Appends the quoted part that opens at `text[at]` to `word`, and returns the place of its closing quote.
std::size_t read_quoted(std::string_view text, std::size_t at, std::string& word) {
  const char quote = text[at];
  for (std::size_t i = at + 1; i < text.size(); ++i) {
    if (text[i] == quote) {
      return i;
    }
    if (quote == '"' && text[i] == '\\' && i + 1 < text.size() && is_one_of(text[i + 1], "\"\\$`")) {
      ++i;
    }
    word += text[i];
  }
  throw UsageError("the {} at character {} is never closed", quote, at + 1);
}

} // namespace

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  const auto word = [&]() -> std::string& {
    return std::exchange(in_word, true) ? words.back() : words.emplace_back();
  };
  const char* home = std::getenv("HOME");
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (is_one_of(c, " \t\r\n")) {
      in_word = false;
    } else if (c == '\'' || c == '"') {
      i = read_quoted(text, i, word());
    } else if (c == '\\' && i + 1 < text.size()) {
      if (text[++i] != '\n') {
        word() += text[i];
      }
    } else if (is_one_of(c, "|&;<>")) {
      throw UsageError("the {} at character {} needs a shell, and none runs the command; quote it, or write "
                       "sh -c '...'",
                       c, i + 1);
    } else if (text.substr(i).starts_with("~/") && home != nullptr && (!in_word || text[i - 1] == '=')) {
      word() += home;
    } else {
      word() += c;
    }
  }
  return words;
}

std::string shell_quote(std::string_view word) {
  const auto plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || is_one_of(c, "_-+=.,/:@%");
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) {
    return std::string(word);
  }
  return "'" + replace_all(std::string(word), "'", "'\\''") + "'";
}

std::string join_words(const std::vector<std::string>& words) {
  std::vector<std::string> quoted_words;
  std::ranges::transform(words, std::back_inserter(quoted_words), shell_quote);
  return join(quoted_words, " ");
}

} // namespace assay
