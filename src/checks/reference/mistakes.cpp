#include "checks/reference/mistakes.hpp"
#include "checks/reference/distance.hpp"

#include <cmath>
#include <numeric>

namespace assay::checks {

namespace {

using reference::Description;
using reference::Mistake;
using reference::Variant;

/// No estimate is finer than this, so that a near-exact engine's is not given to many digits.
constexpr double k_finest_factor = 1.005;

/// This limit keeps the reference's arithmetic stable when a slope is extreme.
constexpr double k_largest_step = 1e4;

struct Factor {
  Mistake mistake;
  const char* subject;
  double probe;
  double least; ///< A factor nearer to 1 than this, or than its inverse, is not reported.
};

constexpr auto k_factors =
    std::to_array<Factor>({{Mistake::rope_base, "the RoPE base", 0.9, 1.04},
                           {Mistake::rope_scale, "the RoPE frequency scale", 0.99, 1.005},
                           {Mistake::norm_epsilon, "the norm epsilon", 10, 2},
                           {Mistake::attention_scale, "the scale of attention", 1.02, 1.015}});

const Factor& factor_of(Mistake mistake) {
  return *std::ranges::find(k_factors, mistake, &Factor::mistake);
}

Variant mistaken(Mistake mistake, double value) {
  return {.mistake = mistake, .value = value};
}

std::string number_text(double value) {
  if (value < 1000) {
    return fmt::format("{:.4g}", value);
  }
  std::string digits = fmt::format("{:.0f}", value);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) {
    digits.insert(at, ",");
  }
  return digits;
}

/// Returns the differences of two steps' log-probabilities. Their mean is removed, as a normaliser would
/// change it.
std::vector<double> centred_difference(const Step& a, const Step& b) {
  std::vector<double> differences(a.top.size());
  std::ranges::transform(a.top, b.top, differences.begin(), std::minus(), &Token::logprob, &Token::logprob);
  const double mean = stats::mean(differences);
  std::ranges::for_each(differences, [&](double& difference) { difference -= mean; });
  return differences;
}

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

} // namespace

bool is_factor(Mistake mistake) {
  return std::ranges::count(k_factors, mistake, &Factor::mistake) > 0;
}

Variants mild_mistakes(const Description& model, std::size_t longest_sequence) {
  Variants all;
  for (const Factor& factor : k_factors) {
    all.push_back(mistaken(factor.mistake, factor.probe));
  }
  if (model.window > 1 && std::cmp_greater(longest_sequence, model.window + 1)) {
    all.insert(all.end(),
               {mistaken(Mistake::window, model.window - 1), mistaken(Mistake::window, model.window + 1)});
  }
  return all;
}

Variants gross_mistakes(const Description& model, std::size_t longest_sequence) {
  Variants all{mistaken(Mistake::position, 1),
               mistaken(Mistake::position, -1),
               mistaken(Mistake::bos, 1),
               mistaken(Mistake::bos, -1),
               mistaken(Mistake::rope_scale, 0.5),
               mistaken(Mistake::rope_scale, 0.25),
               mistaken(Mistake::attention_scale, 0.71),
               mistaken(Mistake::attention_scale, 1.41),
               mistaken(Mistake::norm_epsilon, 1000)};
  for (const double base : {1e4, 1e5, 1e6}) {
    if (base != model.rope_base) {
      all.push_back(mistaken(Mistake::rope_base, base / model.rope_base));
    }
  }
  const std::vector<int> windows =
      model.window > 0 ? std::vector{0, model.window / 2} : std::vector{32, 64, 128, 512};
  for (const int window : windows) {
    if (std::cmp_greater(longest_sequence, window > 0 ? window : model.window)) {
      all.push_back(mistaken(Mistake::window, window));
    }
  }
  return all;
}

std::optional<Projection> project(const Passages& passages, const reference::Predictions& from,
                                  const reference::Predictions& to) {
  stats::Sample along;
  stats::Sample lengths;
  double error = 0;
  for (std::size_t p = 0; p < passages.size(); ++p) {
    const Passage& passage = passages[p];
    std::array<double, 2> sums{};
    for (std::size_t i = 0; i < passage.steps.size(); ++i) {
      if (const Step& step = passage.steps[i]; step.top.size() > 2) {
        const Step start = passage.as_in(from.at(p), i, step);
        const auto residual = centred_difference(step, start);
        const auto change = centred_difference(passage.as_in(to.at(p), i, step), start);
        const auto noise = centred_difference(passage.as_in(passage.rounded, i, step),
                                              passage.as_in(passage.exact, i, step));
        // Positions differ a hundredfold in how much they amplify any error, so each counts by its own noise.
        const double weight = 1 / (dot(noise, noise) + dot(residual, residual) + 1e-12);
        sums[0] += weight * dot(residual, change);
        sums[1] += weight * dot(change, change);
        error += weight * dot(residual, residual);
      }
    }
    if (sums[1] > 0) {
      along.push_back(sums[0]);
      lengths.push_back(sums[1]);
    }
  }
  if (along.size() < 3 || error == 0) {
    return std::nullopt;
  }
  // Neighbouring positions correlate, so the interval is over prompts: that of a ratio of two means.
  const double length = stats::mean(lengths);
  const double slope = stats::mean(along) / length;
  stats::Sample slopes;
  for (std::size_t p = 0; p < along.size(); ++p) {
    slopes.push_back(slope + ((along[p] - (slope * lengths[p])) / length));
  }
  return Projection{stats::mean_interval(slopes, k_reference_confidence),
                    slope * slope * length * static_cast<double>(along.size()) / error};
}

stats::Interval factor_at(const Projection& projection, const Variant& probe, double start) {
  const auto at = [&](double slope) {
    // An epsilon is added, so its effect goes with its value, and not with its logarithm.
    const double factor = probe.mistake == Mistake::norm_epsilon ? 1 + (slope * (probe.value - 1))
                                                                 : std::pow(probe.value, slope);
    return start * std::clamp(factor, 1 / k_largest_step, k_largest_step);
  };
  const auto [low, high] = std::minmax({at(projection.slope.low), at(projection.slope.high)});
  return {at(projection.slope.estimate), low, high};
}

bool is_suspect(const Variant& probe, const Projection& projection) {
  if (!is_factor(probe.mistake)) {
    return projection.slope.low > 0 && projection.slope.estimate > 0.5;
  }
  const stats::Interval factor = factor_at(projection, probe);
  return (factor.low > 1 || factor.high < 1) &&
         std::max(factor.estimate, 1 / factor.estimate) > factor_of(probe.mistake).least;
}

double setting_of(const Variant& mistake, const Description& model) {
  const double rope_or_one = mistake.mistake == Mistake::rope_base ? model.rope_base : 1;
  return mistake.value * (mistake.mistake == Mistake::norm_epsilon ? model.norm_epsilon : rope_or_one);
}

double roundest_factor(Mistake mistake, const stats::Interval& factor, const Description& model) {
  const double unit = setting_of(mistaken(mistake, 1), model);
  const double low = std::min(factor.low, factor.estimate / k_finest_factor);
  const double high = std::max(factor.high, factor.estimate * k_finest_factor);
  for (int digits = 0; digits < 4; ++digits) {
    const double step = std::pow(10, std::floor(std::log10(factor.estimate * unit)) - digits) / unit;
    if (const double round = std::round(factor.estimate / step) * step;
        round >= low && round <= high && std::abs(round - 1) > 1e-6) {
      return round;
    }
  }
  return factor.estimate;
}

std::string in_words(const Variant& mistake, const Description& model) {
  const double value = mistake.value;
  switch (mistake.mistake) {
  case Mistake::position:
    return fmt::format("the positions after the prompt were one too {}", value > 0 ? "high" : "low");
  case Mistake::bos:
    return value > 0 ? "the prompt had a BOS too many" : "the prompt had lost its BOS, or its first token";
  case Mistake::window:
    return fmt::format("attention had {}, not {}",
                       value > 0 ? fmt::format("a window of {}", value) : "no window",
                       model.window > 0 ? fmt::format("one of {}", model.window) : "none");
  case Mistake::rope_base:
  case Mistake::norm_epsilon:
    return fmt::format("{} were {}, not {}", factor_of(mistake.mistake).subject,
                       number_text(setting_of(mistake, model)),
                       number_text(setting_of(mistaken(mistake.mistake, 1), model)));
  default:
    return fmt::format("{} were {} times the model's", factor_of(mistake.mistake).subject,
                       number_text(value));
  }
}

reference::Predictions normalised(const Passages& passages, reference::Predictions predictions) {
  const auto log_total = [](const std::vector<double>& logits) {
    const double most = std::ranges::max(logits);
    return most + std::log(std::transform_reduce(logits.begin(), logits.end(), 0.0, std::plus(),
                                                 [&](double logit) { return std::exp(logit - most); }));
  };
  for (std::size_t p = 0; p < passages.size(); ++p) {
    for (std::size_t i = 0; i < passages[p].steps.size(); ++i) {
      std::vector<double> own;
      std::ranges::transform(passages[p].steps[i].top, std::back_inserter(own), &Token::logprob);
      std::vector<double>& asked = predictions.at(p).at(i).asked;
      const double shift = own.empty() ? 0 : log_total(own) - log_total(asked);
      std::ranges::for_each(asked, [&](double& logit) { logit += shift; });
    }
  }
  return predictions;
}

} // namespace assay::checks
