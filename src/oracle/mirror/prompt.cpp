#include "oracle/mirror/prompt.hpp"

#include "base/pattern.hpp"
#include "oracle/mirror/turn.hpp"

namespace assay::oracle {

namespace {

std::string with_matches_replaced(const std::string& text, const Pattern& pattern,
                                  const std::function<std::string(const std::string&)>& replacement) {
  std::string result;
  std::size_t start = 0;
  for (const Pattern::Match& match : pattern.find_all(text)) {
    result += text.substr(start, match.begin - start) + replacement(match.captured);
    start = match.end;
  }
  return result + text.substr(start);
}

std::string unescaped(const std::string& prompt) {
  static const Pattern escapes(R"((?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+)");
  return with_matches_replaced(prompt, escapes, [](const std::string& run) {
    return Json::parse("\"" + run + "\"").value_or(run).text();
  });
}

bool holds_number(const std::string& prompt, const Json& number) {
  static const Pattern digits(R"(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)");
  return std::ranges::any_of(digits.find_all(prompt), [&](const Pattern::Match& match) {
    return number.integer() ? match.captured == number.dump()
                            : parse_number(match.captured) == number.number();
  });
}

/// Returns both texts without what they share at their ends, except for a little context.
std::pair<std::string, std::string> differing_parts(std::string_view a, std::string_view b) {
  constexpr std::size_t context = 20;
  const auto same = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  const std::size_t start = head(a, same - std::min(same, context)).size();
  std::size_t tail = 0;
  while (tail < std::min(a.size(), b.size()) - same && a[a.size() - 1 - tail] == b[b.size() - 1 - tail]) {
    ++tail;
  }
  tail -= std::min(tail, context);
  return {std::string(head(a.substr(start), a.size() - start - tail)),
          std::string(head(b.substr(start), b.size() - start - tail))};
}

} // namespace

bool holds_part(const std::string& prompt, const PromptPart& part) {
  if (part.value.number()) {
    return holds_number(prompt, part.value);
  }
  const std::string text = strip(part.value.text());
  return contains(prompt, part.tag) && (contains(prompt, text) || contains(unescaped(prompt), text));
}

Finding parts_arrived(const std::vector<PromptPart>& parts, const std::string& prompt) {
  constexpr const char* cause = "The route, the template engine or the renderer alters the conversation.";
  std::size_t last = 0;
  for (const PromptPart& part : parts) {
    const std::size_t at = part.tag.empty() ? std::string::npos : prompt.find(part.tag);
    const std::string what = fmt::format("the {} {}", part.kind, printable(head(part.value.dump(), 80)));
    if (!holds_part(prompt, part)) {
      return at == std::string::npos
                 ? failed("part_lost", what + " in the prompt", "a prompt without it", cause)
                 : failed("part_changed", what + " in the prompt", in_quotes(prompt.substr(at)), cause);
    }
    if (!part.is_ordered) {
      continue;
    }
    if (prompt.find(part.tag, at + 1) != std::string::npos) {
      return failed("part_repeated", what + " once", "it twice in the prompt", cause);
    }
    if (at < std::exchange(last, at)) {
      return failed("part_moved", what + " after what was sent before it", "it earlier in the prompt", cause);
    }
  }
  return {};
}

std::string without_dates(const std::string& prompt) {
  static const Pattern date(
      R"(\b20\d\d-\d\d-\d\d\b|\b\d\d? [A-Z][a-z]{2,8} 20\d\d\b|\b[A-Z][a-z]{2,8} \d\d?, 20\d\d\b)");
  return with_matches_replaced(prompt, date, [](const std::string&) { return "DATE"; });
}

Finding same_prompt(const std::string& expected, const std::string& seen, std::string reason,
                    std::string cause) {
  constexpr std::size_t shown = 160;
  if (expected == seen || without_dates(expected) == without_dates(seen)) {
    return {};
  }
  const auto [before, after] = differing_parts(expected, seen);
  return failed(std::move(reason), "a prompt with " + in_quotes(before, shown), in_quotes(after, shown),
                std::move(cause))
      .with_data(Json::object({{"diff", prompt_diff(expected, seen)}}));
}

std::vector<std::string> prompt_diff(const std::string& before, const std::string& after) {
  constexpr std::size_t most_lines = 12;
  constexpr std::size_t longest_line = 200;
  std::vector<std::string> old_lines = split(before, '\n');
  std::vector<std::string> new_lines = split(after, '\n');
  while (!old_lines.empty() && !new_lines.empty() && old_lines.back() == new_lines.back()) {
    old_lines.pop_back();
    new_lines.pop_back();
  }
  const auto first =
      static_cast<std::size_t>(std::ranges::mismatch(old_lines, new_lines).in1 - old_lines.begin());
  std::vector<std::string> diff;
  for (const auto& [mark, lines, others] :
       {std::tuple("- ", &old_lines, &new_lines), {"+ ", &new_lines, &old_lines}}) {
    for (std::size_t i = first, shown = 0; i < lines->size() && shown < most_lines; ++i) {
      if (!has(*others, (*lines)[i])) {
        diff.push_back(mark + printable(head((*lines)[i], longest_line)));
        ++shown;
      }
    }
  }
  return diff;
}

} // namespace assay::oracle
