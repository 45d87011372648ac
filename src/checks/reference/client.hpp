#pragma once

#include "checks/common/trial.hpp"
#include "checks/reference/passage.hpp"

namespace assay::checks {

/// Asks the reference about the files that an arm loaded. Throws the Finding, mostly a skip, that says why
/// there is no answer.
Task<reference::Answer> consult(Context& context, const Arm& arm, reference::Question question);

/// The reference for one arm, and the time that it may still take. Like `consult`, its methods throw
/// Findings.
class ReferenceClient {
public:
  ReferenceClient(Context& context, const Arm& arm);

  /// Must come first.
  Task<bool> open();

  const reference::Description& model() const { return m_model; }

  /// How this arm rounds on purpose. More than one where that cannot be told from outside.
  std::vector<reference::Rounding> roundings() const;

  /// Throws a skip that names the flag, unless so many tokens can be scored in so many variants.
  void require_time(std::size_t tokens, std::size_t variants) const;

  /// Gives the passages their ids and scores them exactly and with the roundings. Those that cannot be told
  /// in ids, or that the arm made other tokens of, are left out.
  Task<Passages> score(Passages passages);

  /// For each variant, its predictions along the passages.
  Task<std::vector<reference::Predictions>> predict(const Passages& passages,
                                                    std::vector<reference::Variant> variants, int top = 0);

private:
  Task<reference::Tokenization> tokenize(const Passages& passages, std::vector<std::string> tokens);

  Task<bool> is_nearer_truncated(const Passages& passages);

  Context& m_context;
  const Arm& m_arm;
  reference::Description m_model;
  Seconds m_allowed;
  Seconds m_spent{};
  std::optional<bool> m_truncates_yarn;
};

} // namespace assay::checks
