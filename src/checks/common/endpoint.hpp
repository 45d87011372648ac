#pragma once

#include "checks/common/cases.hpp"

namespace assay::checks {

/// An endpoint is one way to send requests to an engine: a route, with raw prompts or chats.
struct Endpoint {
  Route route;
  bool chat;

  /// Returns a name such as "native raw" or "openai chat".
  std::string name() const;

  /// True if this is the arm's first endpoint. Others rarely fail alone, so their cases run on the baseline
  /// only after a failure.
  bool is_plainest(const Arm& arm) const;

  /// Returns a greedy request with reasoning off.
  Request request(const std::string& text, int max_tokens) const;

  /// Returns a greedy request, with reasoning off, for the next words of a fresh story.
  Request story(stats::Random& random, int max_tokens) const;

  const std::vector<std::string>& options(const Arm& arm) const;

  /// True if the engine has a repetition penalty that this route cannot switch off, and so is not quite
  /// greedy.
  bool is_penalised(const Arm& arm) const;
};

/// Returns the failure, marked as that of a streamed reply or of a whole one.
Finding in_mode(Finding failure, bool stream);

inline Request streamed(Request request) {
  request.stream = true;
  return request;
}

/// Returns the arm's endpoints, the plainest first.
std::vector<Endpoint> endpoints_of(const Arm& arm);

/// Returns the plainest endpoint and OpenAI's chat, which translates a request separately.
std::vector<Endpoint> outer_endpoints_of(const Arm& arm);

/// Returns a case for each endpoint, named after it.
Cases on_each_endpoint(const Arm& arm, Task<Finding> (*run)(Trial&, Endpoint));

} // namespace assay::checks
