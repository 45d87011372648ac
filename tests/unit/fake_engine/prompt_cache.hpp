#pragma once

#include "faults.hpp"
#include "parsing.hpp"

#include <algorithm>
#include <deque>
#include <vector>

namespace assay::fake {

inline std::size_t common_prefix(const std::vector<int>& a, const std::vector<int>& b) {
  return static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
}

/// Holds the last few prompts, each with its reply.
class PromptCache {
public:
  /// Returns how many of the prompt's tokens need not be read again; the last always is. A fault may replace
  /// some with stale ones.
  int restore(std::vector<int>& prompt, const Faults& faults) const {
    if (m_entries.empty() || faults[Fault::no_cache]) {
      return 0;
    }
    const Entry& best = *std::ranges::max_element(
        m_entries, {}, [&](const Entry& entry) { return common_prefix(entry.tokens, prompt); });
    std::size_t hit = common_prefix(best.tokens, prompt);
    if (faults[Fault::shortened_prompt_fails] && hit == prompt.size() && hit < best.prompt_length) {
      throw Refusal{500, "failed to remove the end of the cached sequence"};
    }
    if (faults[Fault::cache_keyed_on_start_and_length] && hit >= 12 && best.prompt_length == prompt.size()) {
      hit = prompt.size();
    }
    if (faults[Fault::cache_keeps_diverging_token] && hit >= 48 && hit < best.tokens.size()) {
      ++hit;
    }
    hit = std::min(hit, prompt.size() - 1);
    std::copy_n(best.tokens.begin(), hit, prompt.begin());
    return static_cast<int>(hit);
  }

  void store(const std::vector<int>& prompt, const std::vector<int>& reply) {
    std::vector<int>& tokens = m_entries.emplace_front(Entry{prompt, prompt.size()}).tokens;
    tokens.insert(tokens.end(), reply.begin(), reply.end());
    m_entries.resize(std::min(m_entries.size(), k_entries));
  }

private:
  static constexpr std::size_t k_entries = 4;

  struct Entry {
    std::vector<int> tokens;
    std::size_t prompt_length = 0;
  };

  std::deque<Entry> m_entries;
};

} // namespace assay::fake
