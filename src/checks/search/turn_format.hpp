#pragma once

// Learns how a chat template writes the assistant's turn, from the prompts that an engine makes of a few
// sample conversations. Nothing here is particular to a family of models.

#include "model/mirror/mirror.hpp"

namespace assay::checks {

// The samples use these words, which no template has.
constexpr const char* k_sample_question = "zqQuestion";
constexpr const char* k_sample_reasoning = "zqReasoning";
constexpr const char* k_sample_text = "zqText";
constexpr const char* k_sample_sequel = "zqSequel"; ///< This is the message that follows the turn.

/// Holds the prompts of the samples. One is empty if the engine refused it.
struct SamplePrompts {
  std::vector<std::string> openings; ///< The question stands alone, with thinking on, off and unset.
  std::string text;                  ///< The turn has only text.
  std::string call;
  std::string reasoned_call;
};

/// Says where a prompt leaves the model's reasoning.
enum class ReasoningState { closed, free, opened };

class TurnFormat {
public:
  TurnFormat() = default;

  /// `reasons` says whether the engine takes the model for one that reasons.
  TurnFormat(const model::Mirror& mirror, const SamplePrompts& samples, bool reasons);

  bool has_text() const { return m_before_text.has_value(); }
  bool has_reasoning() const { return !m_close.empty(); }

  ReasoningState state_after(const std::string& opening) const;

  /// Returns the turn in a sample's prompt, without empty reasoning and without the marker that ends it.
  std::optional<std::string> body_in(const std::string& prompt) const;

  /// Returns the body of a turn that has only `k_sample_text`.
  std::string text_body() const { return m_before_text.value_or("") + k_sample_text; }

  /// True if the body opens with reasoning, as when a template writes text beside calls as reasoning.
  bool opens_reasoning(std::string_view body) const;

  const std::string& open() const { return m_open; }
  const std::string& close() const { return m_close; }

private:
  void learn_header(const SamplePrompts& samples);
  void learn_reasoning(const SamplePrompts& samples);
  std::optional<std::string> after_header(const std::string& prompt) const;

  std::vector<std::string> m_ends;
  std::string m_header; ///< This stands between the user's message and the turn.
  std::string m_open;
  std::string m_close;
  std::optional<std::string> m_before_text;
};

/// Returns what follows the question in a sample's prompt.
std::optional<std::string> after_question(const std::string& prompt);

} // namespace assay::checks
