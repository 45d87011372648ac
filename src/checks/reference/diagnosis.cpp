#include "checks/reference/diagnosis.hpp"

#include "checks/reference/distance.hpp"
#include "checks/reference/mistakes.hpp"

#include <cmath>

namespace assay::checks {

namespace {

using reference::Mistake;
using reference::Predictions;
using reference::Variant;

/// A gross mistake shows in a few passages, and each that is tried costs a pass over them.
constexpr std::size_t k_passages_for_search = 6;
constexpr int k_refinements = 4;

/// To be named, a mistake must leave no more than this share of the distance.
constexpr double k_unexplained_share = 0.5;

std::size_t longest_of(const Passages& passages) {
  return std::ranges::max(passages, {}, [](const Passage& p) { return p.sequence.ids.size(); })
      .sequence.ids.size();
}

Finding naming(const Variant& mistake, const reference::Description& model, const std::string& evidence,
               const Passages& passages) {
  const std::string diagnosis = "behaves as if " + in_words(mistake, model);
  Finding finding = failed(std::string(name_of(mistake.mistake)), "the model as its file describes it",
                           "that it " + diagnosis,
                           "A flag overrides the setting, or the engine misreads or misapplies it.");
  finding.summary = fmt::format("{} ({})", diagnosis, evidence);
  finding.data = Json::object({{"diagnosis", diagnosis},
                               {"mistake", name_of(mistake.mistake)},
                               {"value", setting_of(mistake, model)}});
  finding.signature = {diagnosis.substr(0, diagnosis.find(" were "))};
  finding.failure.waves = {{passages[0].request}};
  return finding;
}

Json slopes_json(const Variants& probes, const std::vector<std::optional<Projection>>& projections,
                 const reference::Description& model) {
  Json all = Json::array();
  for (std::size_t i = 0; i < probes.size(); ++i) {
    if (const auto& own = projections[i]) {
      all.push(Json::object({{"mistake", name_of(probes[i].mistake)},
                             {"value", setting_of(probes[i], model)},
                             {"slope", own->slope.estimate},
                             {"low", own->slope.low},
                             {"high", own->slope.high},
                             {"explained", own->explained}}));
    }
  }
  return all;
}

struct Fit {
  Variant mistake;
  Predictions predictions;
  double envelopes = HUGE_VAL;
};

/// Returns `best`, or the mistake that lies nearest to the arm if one is nearer.
Task<Fit> nearest(ReferenceClient& client, const Passages& passages, Variants mistakes, Fit best) {
  auto predictions = co_await client.predict(passages, mistakes);
  for (std::size_t i = 0; i < mistakes.size(); ++i) {
    Predictions own = normalised(passages, std::move(predictions[i]));
    if (const auto ratio = envelopes_from(passages, own); ratio && ratio->estimate < best.envelopes) {
      best = {mistakes[i], std::move(own), ratio->estimate};
    }
  }
  co_return best;
}

/// Refines the factor by Gauss-Newton steps, and ends at the roundest value that the data allow.
Task<Fit> refine(ReferenceClient& client, const Passages& passages, Fit fit) {
  const Variants mild = mild_mistakes(client.model(), 0);
  const Variant step = *std::ranges::find(mild, fit.mistake.mistake, &Variant::mistake);
  for (int round = 0; round < k_refinements; ++round) {
    Variant next = fit.mistake;
    next.value *= step.value;
    const Variants probe{next};
    const auto projection =
        project(passages, fit.predictions, (co_await client.predict(passages, probe)).at(0));
    if (!projection) {
      break;
    }
    next.value =
        roundest_factor(next.mistake, factor_at(*projection, step, fit.mistake.value), client.model());
    if (std::abs((next.value / fit.mistake.value) - 1) < 1e-6) {
      break;
    }
    const Variants moved{next};
    fit = co_await nearest(client, passages, moved, {});
  }
  co_return fit;
}

} // namespace

Task<Finding> screen_for_mistakes(ReferenceClient& client, const Passages& passages,
                                  std::function<Task<Passages>()> fresh) {
  const Variants probes = mild_mistakes(client.model(), longest_of(passages));
  std::vector<Predictions> predictions = co_await client.predict(passages, probes);
  const Predictions exact = exact_of(passages);
  std::vector<std::optional<Projection>> projections;
  std::vector<std::size_t> suspects;
  Variants suspected;
  for (std::size_t i = 0; i < probes.size(); ++i) {
    if (projections.emplace_back(project(passages, exact, predictions[i])) &&
        is_suspect(probes[i], *projections[i])) {
      suspects.push_back(i);
      suspected.push_back(probes[i]);
    }
  }

  Passages all = passages;
  std::optional<std::size_t> culprit;
  if (!suspects.empty()) {
    const Passages more = co_await fresh();
    const std::vector<Predictions> again = co_await client.predict(more, suspected);
    all.insert(all.end(), more.begin(), more.end());
    for (std::size_t s = 0; s < suspects.size(); ++s) {
      const std::size_t i = suspects[s];
      const auto second = project(more, exact_of(more), again[s]);
      const double sign = projections[i]->slope.estimate;
      predictions[i].insert(predictions[i].end(), again[s].begin(), again[s].end());
      projections[i] = project(all, exact_of(all), predictions[i]);
      const bool confirmed = second && second->slope.low * sign > 0 && second->slope.high * sign > 0 &&
                             is_suspect(probes[i], *projections[i]);
      culprit = confirmed && (!culprit || projections[i]->explained > projections[*culprit]->explained)
                    ? i
                    : culprit;
    }
  }

  if (!projections[0]) {
    co_return skipped("not_observable", "it needs lists of log-probabilities");
  }
  const stats::Interval base = factor_at(*projections[0], probes[0]);
  Finding finding = passed(
      fmt::format("none of {} accounts for its error; the RoPE base is {:.2f} to {:.2f} times the model's",
                  count_of(probes.size(), "mild mistake"), base.low, base.high));
  if (culprit) {
    Variant mistake = probes[*culprit];
    const Projection& own = *projections[*culprit];
    if (is_factor(mistake.mistake)) {
      mistake.value = roundest_factor(mistake.mistake, factor_at(own, mistake), client.model());
    }
    const double errors = std::abs(own.slope.estimate / (own.slope.high - own.slope.estimate));
    finding = naming(mistake, client.model(),
                     fmt::format("that accounts for {:.0f}% of its error, at {:.1f} times the 99% margin, "
                                 "and held on fresh prompts",
                                 100 * own.explained, errors),
                     all);
  }
  finding.data.set("projections", slopes_json(probes, projections, client.model()));
  co_return finding;
}

Task<Finding> explain_distance(ReferenceClient& client, Passages passages) {
  std::ranges::stable_sort(passages, std::greater(), [](const Passage& p) { return p.steps.size(); });
  passages.resize(std::min(passages.size(), k_passages_for_search));
  const Predictions exact = exact_of(passages);
  const auto before = envelopes_from(passages, exact);
  if (!before) {
    co_return skipped("not_observable", "it needs lists of log-probabilities");
  }
  Variants candidates = gross_mistakes(client.model(), longest_of(passages));
  const Variants probes = mild_mistakes(client.model(), longest_of(passages));
  const std::vector<Predictions> predictions = co_await client.predict(passages, probes);
  for (std::size_t i = 0; i < probes.size(); ++i) {
    if (const auto own = project(passages, exact, predictions[i]); own && is_suspect(probes[i], *own)) {
      candidates.push_back(probes[i]);
      candidates.back().value =
          is_factor(probes[i].mistake) ? factor_at(*own, probes[i]).estimate : probes[i].value;
    }
  }
  Fit fit = co_await nearest(client, passages, candidates, {});
  if (is_factor(fit.mistake.mistake) && fit.envelopes < before->estimate) {
    fit = co_await refine(client, passages, std::move(fit));
  }
  if (fit.envelopes > std::min(k_envelopes_allowed, k_unexplained_share * before->estimate)) {
    co_return skipped(
        "unexplained",
        fmt::format("none of {} known mistakes explains its distance from the reference", candidates.size()));
  }
  co_return naming(
      fit.mistake, client.model(),
      fmt::format("with that, it lies {:.1f} envelopes away and not {:.1f}", fit.envelopes, before->estimate),
      passages);
}

} // namespace assay::checks
