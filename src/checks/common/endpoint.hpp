#pragma once

#include "checks/common/cases.hpp"

namespace assay::checks {

/// One of the ways into an engine: a route, with raw prompts or chats.
struct Endpoint {
  Route route;
  bool chat;

  /// "native raw", "openai chat".
  std::string name() const;

  /// Whether it is the arm's first. A case on another is dear, as it seldom fails alone.
  bool is_plainest(const Arm& arm) const;

  /// A greedy request with reasoning off.
  Request request(const std::string& text, int max_tokens) const;

  /// Such a request for the next words of a fresh story.
  Request story(stats::Random& random, int max_tokens) const;

  const std::vector<std::string>& options(const Arm& arm) const;

  /// Whether the engine has a repetition penalty that this route cannot switch off, and so is not quite
  /// greedy.
  bool is_penalised(const Arm& arm) const;
};

inline Request streamed(Request request) {
  request.stream = true;
  return request;
}

/// Those that the arm has, the plainest first.
std::vector<Endpoint> endpoints_of(const Arm& arm);

/// The plainest, and OpenAI's chat, which maps a request anew.
std::vector<Endpoint> outer_endpoints_of(const Arm& arm);

/// A case for each surface, named after it.
CaseList on_each_endpoint(Task<Finding> (*run)(Trial&, Endpoint));

} // namespace assay::checks
