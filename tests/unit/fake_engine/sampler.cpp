#include "sampler.hpp"

#include <algorithm>
#include <cmath>
#include <string>

namespace assay::fake {

Sampler::Sampler(Json options, std::uint64_t entropy, const Faults& faults) {
  if (faults[Fault::ignores_options]) {
    options = Json::object({{"temperature", options["temperature"]}, {"seed", options["seed"]}});
  }
  const auto number = [&](const char* name, double neutral) {
    return options[name].number().value_or(neutral);
  };
  m_temperature = std::max(number("temperature", 0), faults[Fault::never_greedy] ? 0.8 : 0);
  m_temperature *= faults[Fault::temperature_scaled] ? 0.6 : 1;
  m_temperature *= faults[Fault::temperature_doubled] ? 2 : 1;
  m_top_k = number("top_k", 0);
  m_top_p = number("top_p", 1);
  if (faults[Fault::top_p_inverted] && m_top_p > 0.1 && m_top_p < 0.9) {
    m_top_p = 1 - m_top_p;
  }
  m_min_p = number("min_p", 0);
  m_repeat_penalty = number("repeat_penalty", 1);
  m_presence_penalty = number("presence_penalty", 0);
  m_frequency_penalty = number("frequency_penalty", 0) * (faults[Fault::frequency_penalty_negated] ? -1 : 1);
  m_penalty_window = options["repeat_last_n"].count().value_or(64);
  m_ignores_eos = options["ignore_eos"].is_true();

  for (const auto& [id, value] : options["logit_bias"].members()) {
    const double bias = value.number().value_or(0);
    if (bias >= 0 || !faults[Fault::negative_bias_ignored]) {
      m_biases.push_back({std::stoi(id), bias == 0 && faults[Fault::zero_bias_forces] ? 100 : bias});
    }
  }

  const auto seed = options["seed"].integer();
  const bool is_lost = faults[Fault::ignores_seed] || (faults[Fault::seed_zero_is_random] && seed == 0);
  m_seed = seed && !is_lost ? mix(0, *seed) : entropy;
}

void Sampler::penalise(Distribution& all, const std::vector<int>& context) const {
  if (m_repeat_penalty == 1 && m_presence_penalty == 0 && m_frequency_penalty == 0) {
    return;
  }
  const auto window = context.end() - std::min(m_penalty_window, std::ssize(context));
  for (auto& [id, logit] : all) {
    if (const auto uses = static_cast<double>(std::count(window, context.end(), id)); uses > 0) {
      logit = logit > 0 ? logit / m_repeat_penalty : logit * m_repeat_penalty;
      logit -= m_presence_penalty + (uses * m_frequency_penalty);
    }
  }
}

void Sampler::truncate(Distribution& all) const {
  normalise(all);
  if (m_top_k > 0) {
    all.resize(std::min(all.size(), static_cast<std::size_t>(m_top_k)));
    normalise(all);
  }
  std::size_t kept = 1;
  for (double mass = std::exp(all[0].logit); kept < all.size() && (mass < m_top_p || m_top_p >= 1); ++kept) {
    if (std::exp(all[kept].logit - all[0].logit) < m_min_p) {
      break;
    }
    mass += std::exp(all[kept].logit);
  }
  all.resize(kept);
}

int Sampler::choose(Distribution all, const std::vector<int>& context) {
  for (const Candidate& bias : m_biases) {
    const auto own = std::ranges::find(all, bias.id, &Candidate::id);
    (own == all.end() ? all.emplace_back(Candidate{bias.id, k_least_logit}) : *own).logit += bias.logit;
  }
  std::erase_if(all, [&](const Candidate& candidate) { return m_ignores_eos && candidate.id == k_eos; });
  penalise(all, context);
  if (m_temperature <= 0) {
    return std::ranges::max(all, {}, &Candidate::logit).id;
  }
  truncate(all);
  normalise(all, m_temperature);
  double left = uniform(m_seed, m_draws++);
  for (const Candidate& candidate : all) {
    left -= std::exp(candidate.logit);
    if (left < 0) {
      return candidate.id;
    }
  }
  return all.back().id;
}

} // namespace assay::fake
