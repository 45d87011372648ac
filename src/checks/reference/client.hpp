#pragma once

#include "checks/common/trial.hpp"
#include "checks/reference/passage.hpp"

namespace assay::checks {

/// Asks the reference about the files that an arm loaded. Throws the Finding, mostly a skip, that says why
/// there is no answer.
Task<reference::Answer> ask_reference(Context& context, const Arm& arm, reference::Question question);

/// Queries the reference for one arm, within a time allowance. Like `ask_reference`, its methods throw
/// Findings.
class ReferenceClient {
public:
  ReferenceClient(Context& context, const Arm& arm);

  /// Call this before any other method.
  Task<bool> open();

  const reference::Description& model() const { return m_model; }

  /// Returns the rounding that this arm does by design, or several if that cannot be told from outside.
  std::vector<reference::Rounding> roundings() const;

  /// Throws a skip that names the flag, unless so many tokens can be scored in so many variants.
  void require_time(std::size_t tokens, std::size_t variants) const;

  /// Tokenizes the passages and scores them both exactly and with the roundings. It leaves out those that
  /// cannot be expressed in ids, or that the arm tokenized differently.
  Task<Passages> score(Passages passages);

  /// Returns each variant's predictions along the passages.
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
