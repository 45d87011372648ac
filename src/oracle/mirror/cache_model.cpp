#include "oracle/mirror/cache_model.hpp"

namespace assay::oracle {

namespace {

/// An engine may cache in blocks, evaluates the last token again, and may add a BOS.
constexpr int k_slack_tokens = 34;

} // namespace

int CacheModel::shared_tokens(const std::string& a, const std::string& b) const {
  return m_count({a.begin(), std::ranges::mismatch(a, b).in1});
}

int CacheModel::least_reuse(const std::string& prompt) const {
  // An engine may prefer an idle slot to one that holds only a small part of the prompt, or much besides.
  const int shared = shared_tokens(m_current, prompt);
  int least = 2 * shared >= std::max(m_count(prompt), m_count(m_current)) ? shared : 0;
  for (const std::string& displaced : m_displaced) {
    least = std::max(least, prompt.starts_with(displaced) ? m_count(displaced) : 0);
  }
  return least;
}

Finding CacheModel::generate(const std::string& prompt, std::optional<int> cached, bool is_fresh) {
  const int least = least_reuse(prompt);
  int most = 0;
  for (const std::string& earlier : m_all) {
    most = std::max(most, shared_tokens(earlier, prompt));
  }
  const auto is_related = [&](const std::string& other) {
    return shared_tokens(other, prompt) > k_slack_tokens;
  };
  std::erase_if(m_displaced, is_related);
  // An engine may keep only the longer of two prompts, and then find too little of it worth loading.
  const bool is_longest = std::ranges::none_of(m_all, [&](const std::string& other) {
    return other.size() > m_current.size() && shared_tokens(other, m_current) > k_slack_tokens;
  });
  if (m_keeps_displaced && is_longest && is_fresh && !is_related(m_current) &&
      m_count(prompt) > 2 * k_slack_tokens) {
    m_displaced.push_back(m_current);
  }
  m_all.push_back(m_current = prompt);

  if (cached && *cached < least - k_slack_tokens) {
    return failed("reuse_lost", fmt::format("about {} tokens from the cache", least), std::to_string(*cached),
                  "The engine drops, or does not find, a prompt that it holds.");
  }
  if (cached && is_fresh && *cached > most + k_slack_tokens) {
    return failed("reuse_invented", fmt::format("at most {} tokens from the cache", most),
                  std::to_string(*cached),
                  "The engine reuses, or counts, tokens that no earlier prompt had.");
  }
  return {};
}

void CacheModel::operate(Operation operation) {
  if (operation == Operation::save_slot) {
    m_saved = m_current;
  } else {
    m_current = operation == Operation::restore_slot ? m_saved : "";
  }
  if (operation == Operation::unload) {
    m_displaced.clear();
  }
}

void CacheModel::lose_track(const std::string& prompt) {
  m_all.push_back(prompt);
  m_current.clear();
  m_displaced.clear();
}

} // namespace assay::oracle
