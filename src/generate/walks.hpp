#pragma once

#include "base/stats/random.hpp"
#include "protocol/request.hpp"

namespace assay {

/// One step of a walk through a real model's cache and batches.
struct WalkStep {
  std::string prompt;
  bool together = false; ///< It is sent with the step before it.
  RequestTiming timing;
  std::size_t endpoint = 0; ///< The caller takes this modulo the number of its endpoints.
  bool text_only = false;   ///< It asks for no log-probabilities.
  bool stream = false;
  int tokens = 0;
};

struct WalkLimits {
  int steps = 0;
  int longest = 0; ///< No prompt has more words.
  int room = 0;    ///< Prompts that go together have no more words in all, as they may share the context.
  bool may_cancel = false;
};

/// Returns prompts that extend, cut, edit and displace one another, some of them sent at once or cancelled.
/// `words` decides their text and `shape` all else, so that a failure can be confirmed on fresh text. A
/// shorter walk from the same streams is the start of a longer one.
std::vector<WalkStep> random_walk(stats::Random shape, stats::Random words, WalkLimits limits);

} // namespace assay
