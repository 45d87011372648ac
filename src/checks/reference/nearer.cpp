// Decides which arm is nearer to the reference, at each divergence and overall.

#include "base/stats/summary.hpp"
#include "checks/reference/comparison.hpp"
#include "checks/reference/distance.hpp"

namespace assay::checks {

namespace {

/// An arm is called nearer when it surely is, and right when it is surely nearer by this factor.
constexpr double k_clearly_nearer = 2;

/// A fix must not bring a fault of its own: a position at which the new arm is this far out, and so many
/// times farther than the baseline.
constexpr double k_new_fault_nats = 0.25;
constexpr double k_new_fault_times = 10;

/// This limit applies to a prompt's mean, which is less noisy than one position.
constexpr double k_new_fault_times_in_mean = 3;

struct DistanceSummary {
  stats::Sample base; ///< This has each prompt's mean distance.
  stats::Sample other;
  int new_faults = 0;
  int for_base = 0;
  int for_other = 0;

  explicit DistanceSummary(const TraceDistances& all) {
    for (const auto& [number, position_distances] : all) {
      std::array<stats::Sample, 2> own;
      for (const PositionDistance& at_position : position_distances) {
        for_base += at_position.preference && *at_position.preference < 0 ? 1 : 0;
        for_other += at_position.preference > 0 ? 1 : 0;
        if (at_position.base && at_position.other) {
          own[0].push_back(*at_position.base);
          own[1].push_back(*at_position.other);
          new_faults +=
              *at_position.other > std::max(k_new_fault_nats, k_new_fault_times * *at_position.base) ? 1 : 0;
        }
      }
      if (!own[0].empty()) {
        base.push_back(std::max(stats::mean(own[0]), k_noise_floor));
        other.push_back(std::max(stats::mean(own[1]), k_noise_floor));
        new_faults += other.back() > k_new_fault_times_in_mean * base.back() ? 1 : 0;
      }
    }
  }

  /// Returns the ratio of the new arm's distance to the baseline's.
  std::optional<stats::Interval> ratio() const {
    stats::Sample ratios(base.size());
    std::ranges::transform(other, base, ratios.begin(), std::divides());
    return ratio_over_prompts(ratios);
  }
};

/// Parity lists the divergences in its data and, in the same order, as its last details.
void annotate_divergences(const TraceDistances& all, Row& answers) {
  std::vector<Json> divergences = answers.data["divergences"].items();
  for (std::size_t i = 0; i < divergences.size(); ++i) {
    const auto own = all.find(divergences[i]["prompt"].count().value_or(0) - 1);
    for (const PositionDistance& at_position :
         own == all.end() ? std::vector<PositionDistance>() : own->second) {
      if (at_position.preference && divergences[i]["position"].count() == at_position.position + 1) {
        const char* favoured = *at_position.preference > 0 ? "new" : "base";
        divergences[i]
            .set("reference_prefers", favoured)
            .set("reference_gap", std::abs(*at_position.preference));
        answers.details.at(answers.details.size() - divergences.size() + i) += fmt::format(
            "; the reference prefers the {}'s by {:.2f}",
            *at_position.preference > 0 ? "new arm" : "baseline", std::abs(*at_position.preference));
      }
    }
  }
  answers.data.set("divergences", divergences);
}

} // namespace

Row judge_nearer(const TraceDistances& position_distances, Row& answers, bool may_fix) {
  Row row{.id = k_reference_nearer};
  if (answers.reason == "identical") {
    row.reason = "identical";
    row.summary = "the arms are identical";
    return row;
  }
  annotate_divergences(position_distances, answers);
  const DistanceSummary standing(position_distances);
  const auto ratio = standing.ratio();
  const int flips = standing.for_base + standing.for_other;
  const std::string votes = flips == 0 ? ""
                                       : fmt::format("; the reference takes the new arm's token at {} of {}",
                                                     standing.for_other, count_of(flips, "divergence"));
  row.data = Json::object({{"for_new", standing.for_other}, {"for_base", standing.for_base}});
  if (!ratio) {
    row.status = Status::skip;
    row.reason = "not_observable";
    row.summary = "too few prompts have log-probabilities that the reference could score" + votes;
    return row;
  }
  const bool is_new = ratio->high < 1;
  const bool is_base = ratio->low > 1;
  row.reason = is_new ? "new" : (is_base ? "base" : "neither");
  row.summary =
      fmt::format("{} is nearer: mean KL {:.1e} nats for the new arm, {:.1e} for the baseline (ratio {:.2g}, "
                  "{:.0f}% interval {:.2g} to {:.2g}){}",
                  is_new ? "the new arm" : (is_base ? "the baseline" : "neither arm"),
                  stats::mean(standing.other), stats::mean(standing.base), ratio->estimate,
                  100 * k_reference_confidence, ratio->low, ratio->high, votes);
  row.data.update(Json::object({{"nearer", row.reason},
                                {"kl", stats::mean(standing.other)},
                                {"base_kl", stats::mean(standing.base)},
                                {"ratio", ratio->estimate},
                                {"low", ratio->low},
                                {"high", ratio->high},
                                {"confidence", k_reference_confidence},
                                {"better", "lower"}}));
  answers.data.set("nearer", row.reason);
  const bool differs = answers.status == Status::fail || answers.status == Status::unresolved;
  row.notable = differs;
  if (differs && may_fix && ratio->high < 1 / k_clearly_nearer && standing.new_faults == 0) {
    answers.status = Status::pass;
    answers.change = row.change = Change::fixed;
    answers.reason = "more_right";
    answers.summary = "the answers differ, and the new arm's are nearer to the reference; " + answers.summary;
    answers.headline = "the new arm is the right one";
    answers.notable = true;
  } else if (answers.status == Status::fail && ratio->low > k_clearly_nearer) {
    row.status = Status::fail;
    row.change = Change::regression;
    row.headline = "the baseline is the right one";
  }
  return row;
}

} // namespace assay::checks
