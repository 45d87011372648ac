#pragma once

#include "checks/common/capabilities.hpp"
#include "oracle/trace.hpp"

namespace assay::checks {

/// Makes the requests that put an arm at a position of a reply.
class Continuations {
public:
  Continuations(const Arm& arm, Request request, const Reply& reply);

  /// Renders and tokenizes the prompt, as far as the arm can. Returns false if that gave nothing usable.
  Task<bool> prepare(Context& context);

  std::size_t end() const { return m_steps.all.size(); }

  /// Returns a request whose prompt ends with the steps before `start`. An arm that can be forced follows the
  /// remaining steps.
  Request at(std::size_t start) const;

private:
  const Arm& m_arm;
  Request m_request;
  Steps m_steps;
};

} // namespace assay::checks
