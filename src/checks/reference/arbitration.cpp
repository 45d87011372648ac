// Which arm the rulings favour, at each divergence and overall.

#include "base/stats/summary.hpp"
#include "checks/reference/arbiter.hpp"
#include "checks/reference/distance.hpp"

namespace assay::checks {

namespace {

/// An arm is called nearer when it surely is, and right when it is surely nearer by this factor.
constexpr double k_clearly = 2;

/// A fix must not bring a fault of its own: a position at which the new arm is this far out, and so many
/// times farther than the baseline.
constexpr double k_relapse_nats = 0.25;
constexpr double k_relapse_times = 10;

/// In one prompt, where noise decides less than at one position.
constexpr double k_relapse_times_in_mean = 3;

struct Standing {
  stats::Sample base; ///< Each prompt's mean.
  stats::Sample other;
  int relapses = 0;
  int for_base = 0;
  int for_other = 0;

  explicit Standing(const Rulings& all) {
    for (const auto& [number, rulings] : all) {
      std::array<stats::Sample, 2> own;
      for (const Ruling& ruling : rulings) {
        for_base += ruling.preference && *ruling.preference < 0 ? 1 : 0;
        for_other += ruling.preference > 0 ? 1 : 0;
        if (ruling.base && ruling.other) {
          own[0].push_back(*ruling.base);
          own[1].push_back(*ruling.other);
          relapses += *ruling.other > std::max(k_relapse_nats, k_relapse_times * *ruling.base) ? 1 : 0;
        }
      }
      if (!own[0].empty()) {
        base.push_back(std::max(stats::mean(own[0]), k_noise_floor));
        other.push_back(std::max(stats::mean(own[1]), k_noise_floor));
        relapses += other.back() > k_relapse_times_in_mean * base.back() ? 1 : 0;
      }
    }
  }

  /// Of the new arm's distance to the baseline's.
  std::optional<stats::Interval> ratio() const {
    stats::Sample ratios(base.size());
    std::ranges::transform(other, base, ratios.begin(), std::divides());
    return ratio_over_prompts(ratios);
  }
};

/// Parity lists the divergences in its data and, in the same order, as its last details.
void annotate_divergences(const Rulings& all, Row& answers) {
  std::vector<Json> divergences = answers.data["divergences"].items();
  for (std::size_t i = 0; i < divergences.size(); ++i) {
    const auto own = all.find(divergences[i]["prompt"].count().value_or(0) - 1);
    for (const Ruling& ruling : own == all.end() ? std::vector<Ruling>() : own->second) {
      if (ruling.preference && divergences[i]["position"].count() == ruling.position + 1) {
        const char* favoured = *ruling.preference > 0 ? "new" : "base";
        divergences[i].set("reference_prefers", favoured).set("reference_gap", std::abs(*ruling.preference));
        answers.details.at(answers.details.size() - divergences.size() + i) +=
            fmt::format("; the reference prefers the {}'s by {:.2f}",
                        *ruling.preference > 0 ? "new arm" : "baseline", std::abs(*ruling.preference));
      }
    }
  }
  answers.data.set("divergences", divergences);
}

} // namespace

Row arbitrate(const Rulings& rulings, Row& answers, bool may_fix) {
  Row row{.id = k_reference_nearer};
  if (answers.reason == "identical") {
    row.reason = "identical";
    row.summary = "the arms are identical";
    return row;
  }
  annotate_divergences(rulings, answers);
  const Standing standing(rulings);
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
  if (differs && may_fix && ratio->high < 1 / k_clearly && standing.relapses == 0) {
    answers.status = Status::pass;
    answers.change = row.change = Change::fixed;
    answers.reason = "more_right";
    answers.summary = "the answers differ, and the new arm's are nearer to the reference; " + answers.summary;
    answers.headline = "the new arm is the right one";
    answers.notable = true;
  } else if (answers.status == Status::fail && ratio->low > k_clearly) {
    row.status = Status::fail;
    row.change = Change::regression;
    row.headline = "the baseline is the right one";
  }
  return row;
}

} // namespace assay::checks
