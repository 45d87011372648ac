#include "oracle/lost_part.hpp"

#include "base/text.hpp"

#include <fmt/format.h>

namespace assay::oracle {

namespace {

/// A path goes only through these keys, as any other may be the user's.
constexpr std::array k_path_keys{"messages",   "input",    "system",    "instructions", "prompt",
                                 "tools",      "function", "name",      "description",  "content",
                                 "tool_calls", "text",     "output",    "thinking",     "reasoning_content",
                                 "reasoning",  "summary",  "arguments", "parameters",   "input_schema"};

std::size_t occurrences(const std::string& text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + part.size())) {
    ++count;
  }
  return count;
}

std::string kind_at(const std::string& path) {
  if (path.starts_with("tools")) {
    return "the tools";
  }
  if (path.ends_with(".arguments") || path.ends_with(".input")) {
    return "a past call's arguments";
  }
  if (path.ends_with(".name")) {
    return "a past call";
  }
  if (contains(path, "reasoning") || contains(path, "thinking") || contains(path, "summary")) {
    return "past reasoning";
  }
  return path.starts_with("system") || path.starts_with("instructions") ? "the system message" : "a message";
}

class LossFinder {
public:
  LossFinder(const std::string& before, const std::string& after) : m_before(before), m_after(after) {}

  void visit(const Json& value, const std::string& path, bool is_final) {
    const std::vector<Json> items = value.items();
    for (std::size_t i = 0; i < items.size(); ++i) {
      visit(items[i], is_final ? path : fmt::format("{}[{}]", path, i), is_final);
    }
    for (const auto& [key, member] : value.members()) {
      if (is_final) {
        weigh(key, path);
        visit(member, path, true);
      } else if (has(k_path_keys, key)) {
        const bool is_free = has(std::array{"arguments", "parameters", "input_schema"}, key) ||
                             (key == "input" && !path.empty());
        visit(is_free && member.is_string() ? Json::parse(member.text()).value_or(member) : member,
              path.empty() ? key : fmt::format("{}.{}", path, key), is_free);
      }
    }
    if (value.is_string() || value.number()) {
      weigh(value.is_string() ? value.text() : value.dump(), path);
    }
  }

  std::optional<LostPart> best;

private:
  /// Looks for both ends of a text, up to what a template might escape. A longer loss is surer.
  void weigh(const std::string& text, const std::string& path) {
    constexpr std::size_t longest = 48;
    constexpr std::string_view escaped = "\n\t\"\\<>&'";
    const std::string_view whole = trim(text);
    const std::string_view last = whole.substr(whole.find_last_of(escaped) + 1);
    for (const std::string_view part : {whole.substr(0, std::min(longest, whole.find_first_of(escaped))),
                                        last.substr(last.size() - std::min(longest, last.size()))}) {
      const std::size_t left = part.empty() ? 0 : occurrences(m_after, part);
      const std::pair weight(left == 0, part.size());
      if (!part.empty() && weight > m_weight && left < occurrences(m_before, part) &&
          (left == 0 || part.size() > 2)) {
        m_weight = weight;
        best = {kind_at(path), path};
      }
    }
  }

  const std::string& m_before;
  const std::string& m_after;
  std::pair<bool, std::size_t> m_weight;
};

} // namespace

std::optional<LostPart> lost_part(const Json& body, const std::string& before, const std::string& after) {
  LossFinder finder(before, after);
  finder.visit(body, "", false);
  return finder.best;
}

} // namespace assay::oracle
