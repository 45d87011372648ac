#pragma once

#include "oracle/finding.hpp"
#include "protocol/request.hpp"

#include <functional>

namespace assay::oracle {

/// Follows which prompts an engine must have cached, as one client's requests and operations go by. It claims
/// only what any sound cache keeps.
class CacheModel {
public:
  /// Counts the tokens of a prompt's text.
  using Counter = std::function<int(std::string_view)>;

  /// With `keeps_displaced`, the engine has one slot, and keeps a prompt that an unrelated one displaces.
  CacheModel(Counter count, bool keeps_displaced)
      : m_count(std::move(count)), m_keeps_displaced(keeps_displaced) {}

  /// Judges the tokens that the engine says it reused for this prompt, and notes the prompt. A prompt that
  /// `is_fresh` shares nothing with any before the first that this model saw.
  Finding generate(const std::string& prompt, std::optional<int> cached, bool is_fresh);

  void operate(Operation operation);

  /// Notes a prompt after which nothing is known of the slots, as it ran beside others or was cancelled.
  void lose_track(const std::string& prompt);

private:
  int shared_tokens(const std::string& a, const std::string& b) const;
  int least_reuse(const std::string& prompt) const;

  Counter m_count;
  bool m_keeps_displaced;
  std::string m_current;
  std::string m_saved;
  std::vector<std::string> m_displaced;
  std::vector<std::string> m_all;
};

} // namespace assay::oracle
