#include "report/user_words.hpp"

namespace assay::report {

namespace {

/// Shorter lines are ignored, because they occur in too many unrelated texts.
constexpr std::size_t k_shortest_line = 6;

std::size_t hash_of(std::string_view text) {
  return std::hash<std::string_view>()(text);
}

} // namespace

void UserWords::add_text(std::string_view text) {
  m_is_ascii = m_is_ascii && is_ascii(text);
  for (const std::string& whole : split(text, '\n')) {
    const std::string_view line = trim(whole);
    const std::size_t length = std::min(line.size(), m_match_bytes);
    for (std::size_t at = 0; length >= k_shortest_line && at + length <= line.size(); ++at) {
      m_lengths.insert(length);
      m_hashes.push_back(hash_of(line.substr(at, length)));
    }
  }
}

void UserWords::add(const Plan& plan) {
  const std::vector<Prompt>* previous = nullptr;
  for (const Item& item : plan.items) {
    // This skips a repeated list, because the steps of a matrix share one and it may be large.
    if (previous != nullptr &&
        std::ranges::equal(*previous, item.prompts, [](const Prompt& a, const Prompt& b) {
          return a.messages.size() <= 1 && b.messages.size() <= 1 && a.text() == b.text();
        })) {
      continue;
    }
    previous = &item.prompts;
    for (const Prompt& prompt : item.prompts) {
      add_text(prompt.prompt);
      std::ranges::for_each(prompt.messages, [&](const Message& message) { add_text(message.content); });
    }
  }
  std::ranges::sort(m_hashes);
}

void UserWords::add(const RunData& run, const std::vector<std::string>& texts) {
  std::ranges::for_each(texts, [&](const std::string& text) { add_text(text); });
  add(run.header.plan);
  std::ranges::for_each(run.parts, [&](const RunData& part) { add(part, {}); });
}

bool UserWords::are_quoted_in(std::string_view text) const {
  // Engines may escape non-ASCII characters, so any escape could be a quotation of a non-ASCII prompt.
  if (!m_is_ascii && contains(text, "\\u")) {
    return true;
  }
  for (const std::size_t length : m_lengths) {
    for (std::size_t at = 0; at + length <= text.size(); ++at) {
      if (std::ranges::binary_search(m_hashes, hash_of(text.substr(at, length)))) {
        return true;
      }
    }
  }
  return false;
}

} // namespace assay::report
