#include "checks/reference/distance.hpp"

#include "checks/common/controls.hpp"
#include "oracle/divergence.hpp"

#include <cmath>

namespace assay::checks {

namespace {

/// A prompt counts as no nearer than this, so that a few very near ones cannot hide the far ones.
constexpr double k_least_envelopes = 0.2;

/// A position is an outlier if it is this many times as far as rounding ever took the reference, and past a
/// floor.
constexpr double k_outlier_times_rounding = 10;
constexpr double k_outlier_nats = 0.1;

/// A choice is an outlier if the reference ranks it this many times lower than rounding ever moved a gap.
constexpr double k_regret_times_rounding = 2;
constexpr double k_least_regret = 0.05;
constexpr int k_outlier_prompts = 3;

constexpr const char* k_cause =
    "A kernel, a quantized KV cache or a setting makes it compute another function than "
    "the file describes.";

/// Returns the most that rounding moved the gap between the reference's first two tokens.
double largest_gap_shift(const Passage& passage, std::size_t i) {
  const reference::Prediction& exact = passage.exact[i];
  const reference::Prediction& rounded = passage.rounded[i];
  if (exact.top.size() < 2 || !std::ranges::is_permutation(exact.top_ids, rounded.top_ids)) {
    return 0;
  }
  const double sign = exact.top_ids[0] == rounded.top_ids[0] ? 1 : -1;
  return std::abs(exact.top[0] - exact.top[1] - (sign * (rounded.top[0] - rounded.top[1])));
}

/// Finds the rare positions at which the arm is far out, which a mean would hide.
struct Outliers {
  double farthest_allowed = k_outlier_nats;
  double regret_allowed = k_least_regret;
  int prompts = 0;
  int positions = 0;
  const Passage* worst = nullptr;
  std::size_t worst_position = 0;
  double worst_excess = -1;

  explicit Outliers(const Passages& passages) {
    for (const Passage& passage : passages) {
      for (const double shift : passage.shifts_of(passage.rounded)) {
        farthest_allowed = std::max(farthest_allowed, k_outlier_times_rounding * shift);
      }
      for (std::size_t i = 0; i < passage.steps.size(); ++i) {
        regret_allowed = std::max(regret_allowed, k_regret_times_rounding * largest_gap_shift(passage, i));
      }
    }
    std::ranges::for_each(passages, [&](const Passage& passage) { count(passage); });
  }

  void count(const Passage& passage) {
    const int before = positions;
    for (std::size_t i = 0; i < passage.steps.size(); ++i) {
      const Step& step = passage.steps[i];
      const double regret = passage.exact[i].top.at(0) - passage.logprob(passage.exact, i, step.chosen);
      const double distance = divergence(passage.as_in(passage.exact, i, step), step).value_or(0);
      const double excess = std::max(regret / regret_allowed, distance / farthest_allowed);
      positions += excess > 1 ? 1 : 0;
      if (excess > worst_excess) {
        std::tie(worst, worst_position, worst_excess) = std::tuple(&passage, i, excess);
      }
    }
    prompts += positions > before ? 1 : 0;
  }

  std::string example() const {
    const Step& step = worst->steps[worst_position];
    const double own = worst->logprob(worst->exact, worst_position, step.chosen);
    return fmt::format(
        "at token {} after {}, {} has {}{:.2f} in the reference, whose likeliest has {:.2f}",
        worst_position + 1, in_quotes(worst->prompt, 32), in_quotes(step.chosen.text),
        step.top.empty() ? "" : fmt::format("log-probability {:.2f} in the engine and ", step.top[0].logprob),
        own, worst->exact[worst_position].top[0]);
  }
};

/// Rounding sometimes changes which experts a token gets, too seldom for the envelope to show it reliably.
/// With experts, outliers therefore count only if the arm has them more often than the rounded reference.
bool has_more_outliers_than_rounding(const Passages& passages) {
  int own = 0;
  int rounded = 0;
  int positions = 0;
  for (const Passage& passage : passages) {
    for (std::size_t i = 0; i < passage.steps.size(); ++i, ++positions) {
      const Step& step = passage.steps[i];
      const Step exact = passage.as_in(passage.exact, i, step);
      const std::vector<double>& top = passage.exact[i].top;
      const double regret = top.at(0) - passage.logprob(passage.exact, i, step.chosen);
      const bool changed = passage.rounded[i].top_ids.at(0) != passage.exact[i].top_ids.at(0);
      own += divergence(exact, step) > k_outlier_nats || regret > k_least_regret ? 1 : 0;
      rounded += divergence(exact, passage.as_in(passage.rounded, i, step)) > k_outlier_nats ||
                         (changed && top.at(0) - top.back() > k_least_regret)
                     ? 1
                     : 0;
    }
  }
  return stats::excess_rate_p_value(own, positions, rounded, positions) < 1 - k_reference_confidence;
}

double mean_over(const Passages& passages, const std::function<std::vector<double>(const Passage&)>& values) {
  stats::Sample all;
  for (const Passage& passage : passages) {
    std::ranges::copy(values(passage), std::back_inserter(all));
  }
  return all.empty() ? 0 : stats::mean(all);
}

Finding judge_mean(const Passages& passages, const stats::Interval& ratio, const std::string& extent) {
  const double own = mean_over(passages, [](const Passage& p) { return p.distances_from(p.exact); });
  const double envelope = mean_over(passages, [](const Passage& p) { return p.shifts_of(p.rounded); });
  const std::string figures = fmt::format(
      "{:.1f} envelopes from the reference ({:.0f}% interval {:.1f} to {:.1f}, limit {}) over "
      "{}; mean KL {:.1e} nats, "
      "and {:.1e} from rounding{}",
      ratio.estimate, 100 * k_reference_confidence, ratio.low, ratio.high, k_envelopes_allowed, extent, own,
      envelope, envelope < k_noise_floor ? fmt::format(" (floor {:.0e})", k_noise_floor) : "");
  Finding finding = passed(figures);
  if (ratio.low > k_envelopes_allowed) {
    finding = failed("outside_envelope", "no more error than deliberate rounding gives", figures, k_cause);
    finding.summary = figures;
  } else if (ratio.high >= k_envelopes_allowed) {
    finding = {.status = Status::unresolved,
               .reason = "near_limit",
               .summary = figures + "; --depth deep would decide"};
  }
  finding.data = Json::object({{"method", "logprobs"},
                               {"ratio", ratio.estimate},
                               {"low", ratio.low},
                               {"high", ratio.high},
                               {"confidence", k_reference_confidence},
                               {"limit", k_envelopes_allowed},
                               {"unit", "envelopes"},
                               {"better", "lower"},
                               {"kl", own},
                               {"envelope", envelope},
                               {"floor", k_noise_floor}});
  return finding;
}

} // namespace

std::optional<stats::Interval> ratio_over_prompts(const stats::Sample& ratios) {
  return ratios.size() < 3
             ? std::nullopt
             : std::optional(stats::mean_interval(stats::logarithms(ratios), k_reference_confidence).exp());
}

std::optional<stats::Interval> envelopes_from(const Passages& passages,
                                              const reference::Predictions& predictions) {
  stats::Sample envelopes;
  for (const Passage& passage : passages) {
    envelopes.push_back(std::max(passage.mean_shift_of(passage.rounded), k_noise_floor));
  }
  stats::Sample ratios;
  for (std::size_t i = 0; i < passages.size(); ++i) {
    if (const std::vector<double> distances = passages[i].distances_from(predictions.at(i));
        !distances.empty()) {
      const double least = k_least_envelopes * stats::median(envelopes);
      ratios.push_back(std::max(stats::mean(distances), least) / std::max(envelopes[i], least));
    }
  }
  return ratio_over_prompts(ratios);
}

Finding judge_distance(const Passages& passages, bool has_experts) {
  if (passages.size() < 3) {
    return skipped("nothing_compared",
                   "too few replies could be told in the reference's tokens; see tokens.ids");
  }
  std::size_t positions = 0;
  for (const Passage& passage : passages) {
    positions += passage.exact.size();
  }
  const std::string extent =
      fmt::format("{} of {}", count_of(positions, "position"), count_of(passages.size(), "prompt"));
  const Outliers strays(passages);
  const auto ratio = envelopes_from(passages, exact_of(passages));
  Finding finding =
      ratio ? judge_mean(passages, *ratio, extent)
            : passed(fmt::format("its choices are the reference's, or within {:.2g} nats of them, over {}; "
                                 "with no log-probabilities, milder damage cannot be seen",
                                 strays.regret_allowed, extent),
                     Json::object({{"method", "choices"}}));
  const Json data = Json(finding.data)
                        .set("positions", positions)
                        .set("prompts", passages.size())
                        .set("strays", strays.positions);
  const std::string seen =
      fmt::format("{} in {} far from the reference, over {}", count_of(strays.positions, "position"),
                  count_of(strays.prompts, "prompt"), extent);
  const bool counts = !has_experts || has_more_outliers_than_rounding(passages);
  if (counts && finding.status != Status::fail && strays.prompts >= k_outlier_prompts) {
    finding = failed("strays", "no position far beyond what rounding does", seen, k_cause);
    finding.summary = seen;
  } else if (counts && finding.status == Status::pass && strays.prompts > 1) {
    finding = {
        .status = Status::unresolved, .reason = "strays", .summary = seen + "; --depth deep would decide"};
  }
  finding.data = data;
  if (finding.status == Status::fail) {
    finding.failure.seen += "; " + strays.example();
    finding.failure.waves = {{strays.worst->request}};
  }
  return finding;
}

} // namespace assay::checks
