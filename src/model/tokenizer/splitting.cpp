#include "base/pattern.hpp"
#include "model/tokenizer/vocabulary.hpp"

namespace assay::model {

const char* const k_gpt2_words =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

Splitter splitter_of(const std::string& expression, Matches matches) {
  return [pattern = Pattern("(*UCP)" + expression), matches](const std::string& text, bool) {
    Words words;
    std::size_t start = 0;
    const auto cut = [&](std::size_t end, bool kept) {
      if (kept && end > start) {
        words.push_back(text.substr(start, end - start));
      }
      start = end;
    };
    for (const Pattern::Match& match : pattern.find_all(text)) {
      if (matches != Matches::merged_with_previous) {
        cut(match.begin, matches != Matches::kept_alone);
      }
      if (matches != Matches::merged_with_next) {
        cut(match.end, matches != Matches::removed);
      }
    }
    cut(text.size(), matches != Matches::kept_alone);
    return words;
  };
}

} // namespace assay::model
