#pragma once

#include "checks/common/capabilities.hpp"

namespace assay::checks {

/// A reply's tokens: its log-probability entries or, without them, the pieces of its stream.
struct Steps {
  explicit Steps(const Reply& reply);

  /// Whether step `i` may stand for other tokens than it seems: parts of a character go unlisted or unnamed.
  bool is_doubtful(std::size_t i) const;

  std::vector<Step> all;
  bool one_per_token = true;
};

/// The reply that `count` of these steps would be, to a prompt that held those before `start`.
Reply tail_of(const Reply& reply, std::size_t start, int count);

/// Makes the requests that put an arm at a position of a reply.
class Continuations {
public:
  Continuations(const Arm& arm, Request request, const Reply& reply);

  /// Renders and tokenizes the prompt, as far as the arm can. False if nothing came of it.
  Task<bool> prepare(Context& context);

  std::size_t end() const { return m_steps.all.size(); }

  /// Its prompt ends with the steps before `start`. Where the arm can be forced, it follows the rest.
  Request at(std::size_t start) const;

private:
  const Arm& m_arm;
  Request m_request;
  Steps m_steps;
};

} // namespace assay::checks
