#pragma once

#include "checks/common/capabilities.hpp"
#include "oracle/finding.hpp"
#include "protocol/episode.hpp"

#include <fmt/format.h>

namespace assay::checks {

/// One attempt at one case on one arm. It records the episode that the case sends.
///
/// A reply that decides the case early is thrown as its Finding, so that the case reads as a script. Any
/// request that kills the engine does so, and so does a request of `answer` that gets no answer.
class Trial {
public:
  Trial(Context& its_context, const Arm& its_arm, const std::string& purpose, int its_size)
      : context(its_context), arm(its_arm), random(its_context.random(purpose)), size(its_size) {}

  Task<std::vector<Reply>> observe(Probe probe);
  Task<Reply> ask(Request request);
  Task<Reply> answer(Request request);
  Task<std::vector<Reply>> answers(std::vector<Request> requests);

  /// Throws the Finding for a reply that is no answer. A refusal is a skip, since the request may have used
  /// a feature that the engine lacks. `answer` knows the request, and fails a refusal that has no such
  /// excuse.
  static void require_answer(const Reply& reply);

  /// Returns requests that end with this one, and leave none of its prompt in the engine's cache before it.
  std::vector<Request> uncached(Request request);
  Task<Reply> answer_uncached(Request request);

  /// Returns the number of tokens in a raw prompt.
  Task<int> count_tokens(std::string text);

  /// Drops all but the first `probes` probes from the episode, so that a reproduction leaves them out.
  void forget_after(std::size_t probes) { episode.truncate(probes); }
  void forget() { forget_after(0); }

  Context& context;
  const Arm& arm;
  stats::Random random; ///< Fresh for each trial, and the same for both arms.
  int size;             ///< What shrinking lowers.

  Episode episode;
};

} // namespace assay::checks
