#pragma once

#include "base/json.hpp"
#include "faults.hpp"
#include "model.hpp"

#include <array>
#include <cstdint>
#include <vector>

namespace assay::fake {

/// The options that the engine documents.
constexpr std::array k_options{"temperature",
                               "top_k",
                               "top_p",
                               "min_p",
                               "repeat_penalty",
                               "repeat_last_n",
                               "presence_penalty",
                               "frequency_penalty",
                               "logit_bias",
                               "ignore_eos",
                               "seed",
                               "stop"};

/// Chooses tokens in llama.cpp's order: biases, penalties, top-k, top-p, min-p, then the temperature.
class Sampler {
public:
  /// `entropy` is the seed of a request that gives none.
  Sampler(Json options, std::uint64_t entropy, const Faults& faults);

  int choose(Distribution all, const std::vector<int>& context);

private:
  void penalise(Distribution& all, const std::vector<int>& context) const;
  void truncate(Distribution& all) const;

  double m_temperature = 0;
  double m_top_k = 0;
  double m_top_p = 1;
  double m_min_p = 0;
  double m_repeat_penalty = 1;
  double m_presence_penalty = 0;
  double m_frequency_penalty = 0;
  std::ptrdiff_t m_penalty_window = 0;
  Distribution m_biases;
  bool m_ignores_eos = false;
  std::uint64_t m_seed = 0;
  std::uint64_t m_draws = 0;
};

} // namespace assay::fake
