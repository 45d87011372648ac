#pragma once

// A toy language model, whose logits are hashes of its context.

#include "tokenizer.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

namespace assay::fake {

inline std::uint64_t mix(std::uint64_t state, std::uint64_t value) {
  state = (state ^ (value + 0x9e3779b97f4a7c15)) * 0xbf58476d1ce4e5b9;
  state = (state ^ (state >> 29U)) * 0x94d049bb133111eb;
  return state ^ (state >> 32U);
}

/// A number from 0 up to 1 that depends only on its arguments.
inline double uniform(std::uint64_t state, std::uint64_t value) {
  return static_cast<double>(mix(state, value) >> 11U) * 0x1p-53;
}

struct Candidate {
  int id = 0;
  double logit = 0;
};

/// The tokens that have a real chance. Every other one has the logit `k_least_logit`.
using Distribution = std::vector<Candidate>;
constexpr double k_least_logit = -20;

/// Divides the logits by the temperature, makes them log-probabilities, and puts the likeliest first.
inline void normalise(Distribution& all, double temperature = 1) {
  std::ranges::sort(all, std::greater(), &Candidate::logit);
  const double most = all[0].logit;
  double sum = 0;
  for (Candidate& candidate : all) {
    candidate.logit = (candidate.logit - most) / temperature;
    sum += std::exp(candidate.logit);
  }
  const double scale = std::log(sum);
  std::ranges::for_each(all, [&](Candidate& candidate) { candidate.logit -= scale; });
}

class Model {
public:
  explicit Model(const std::vector<int>& prompt) {
    std::ranges::for_each(prompt, [&](int id) { push(id); });
  }

  void push(int id) {
    m_context.push_back(id);
    m_whole = mix(m_whole, id);
  }

  const std::vector<int>& context() const { return m_context; }

  /// The next token's logits. Every token of the context moves them, and the last ones most. Each logit is
  /// off by up to `error`, in a direction that `path` decides.
  Distribution logits(double error, std::uint64_t path) const {
    std::uint64_t near = 1;
    std::for_each(m_context.end() - std::min<std::ptrdiff_t>(4, std::ssize(m_context)), m_context.end(),
                  [&](int id) { near = mix(near, id); });
    Distribution all{{k_eos, -12}};
    for (int id = k_first_word; id < k_first_word + k_spoken_words; ++id) {
      all.push_back({id, after_last_token(id) + (2 * uniform(near, id)) + (1.5 * uniform(m_whole, id)) +
                             (error * uniform(mix(m_whole, path), id))});
    }
    return all;
  }

  /// The guess of a draft model that sees only the last token.
  int draft() const {
    int best = k_first_word;
    for (int id = k_first_word; id < k_first_word + k_spoken_words; ++id) {
      best = after_last_token(id) > after_last_token(best) ? id : best;
    }
    return best;
  }

  std::vector<double> embedding() const {
    std::vector<double> vector(16);
    for (std::size_t i = 0; i < m_context.size(); ++i) {
      for (std::size_t axis = 0; axis < vector.size(); ++axis) {
        vector[axis] += uniform(mix(i, m_context[i]), axis) - 0.5;
      }
    }
    return vector;
  }

private:
  double after_last_token(int id) const { return 4 * uniform(mix(0, m_context.back()), id); }

  std::vector<int> m_context;
  std::uint64_t m_whole = 0;
};

} // namespace assay::fake
