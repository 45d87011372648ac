#include "generate/recall.hpp"

#include "generate/prose.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assay {

namespace {

/// Recall adds this many tokens to its prose.
constexpr int k_recall_tokens = 18;

} // namespace

Recall::Recall(stats::Random& random, int tokens) : number(std::to_string(1000 + random.below(9000))) {
  const int filler = std::max(tokens - k_recall_tokens, 2);
  // Each part has a stream of its own, so that a longer prompt differs from a shorter only in its length.
  stats::Random fork(random.below(1U << 30U), "closing");
  stats::Random other(random.below(1U << 30U), "opening");
  opening = prose(other, filler / 2);
  closing = prose(fork, filler - (filler / 2));
}

std::string Recall::text() const {
  return fmt::format("{} The secret number is {}. {} Again, the secret number is", opening, number, closing);
}

} // namespace assay
