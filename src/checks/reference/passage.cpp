#include "checks/reference/passage.hpp"

#include "base/stats/summary.hpp"
#include "checks/common/continuations.hpp"
#include "oracle/divergence.hpp"

namespace assay::checks {

namespace {

/// Engines list tokens that they have barred, at a log-probability that stands for none.
constexpr double k_barred = -1000;

} // namespace

Passage Passage::of(std::string prompt, const Reply& reply) {
  Passage passage{.prompt = std::move(prompt),
                  .prompt_tokens = reply.usage.prompt_tokens,
                  .request = {reply.wire.path, reply.wire.body}};
  const Steps steps(reply);
  for (std::size_t i = 0; i < steps.all.size() && !steps.is_doubtful(i); ++i) {
    const bool skips_a_token =
        i < reply.ids.size() && steps.all[i].chosen.id && steps.all[i].chosen.id != reply.ids[i];
    if (skips_a_token) {
      break;
    }
    passage.steps.push_back(steps.all[i]);
  }
  return passage;
}

void Passage::complete_sequence() {
  const auto unknown = std::ranges::find_if(steps, [](const Step& step) { return !step.chosen.id; });
  steps.erase(sequence.ids.empty() ? steps.begin() : unknown, steps.end());
  other_steps.resize(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    std::vector<int>& asked = sequence.asked.emplace_back();
    const auto ask = [&](const Token& token) {
      if (token.id && !has(asked, *token.id)) {
        asked.push_back(*token.id);
      }
    };
    for (Step* step : {&steps[i], &other_steps[i]}) {
      std::erase_if(step->top, [](const Token& token) { return !token.id || token.logprob < k_barred; });
      std::ranges::for_each(step->top, ask);
      ask(step->chosen);
    }
    if (i > 0) {
      sequence.ids.push_back(*steps[i - 1].chosen.id);
    }
  }
}

double Passage::logprob(const SequencePredictions& predicted, std::size_t position,
                        const Token& token) const {
  const std::vector<int>& asked = sequence.asked.at(position);
  return predicted.at(position).asked.at(std::ranges::find(asked, token.id) - asked.begin());
}

Step Passage::as_in(const SequencePredictions& predicted, std::size_t position, Step like) const {
  for (Token& token : like.top) {
    token.logprob = logprob(predicted, position, token);
  }
  return like;
}

std::vector<double> Passage::distances_from(const SequencePredictions& predicted) const {
  std::vector<double> distances;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (const auto distance = divergence(as_in(predicted, i, steps[i]), steps[i])) {
      distances.push_back(*distance);
    }
  }
  return distances;
}

std::vector<double> Passage::shifts_of(const SequencePredictions& predicted) const {
  std::vector<double> shifts;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (const auto shift = divergence(as_in(exact, i, steps[i]), as_in(predicted, i, steps[i]))) {
      shifts.push_back(*shift);
    }
  }
  return shifts;
}

double Passage::mean_shift_of(const SequencePredictions& predicted) const {
  const std::vector<double> shifts = shifts_of(predicted);
  return shifts.empty() ? 0 : stats::mean(shifts);
}

reference::Predictions exact_of(const Passages& passages) {
  reference::Predictions all;
  std::ranges::transform(passages, std::back_inserter(all), &Passage::exact);
  return all;
}

} // namespace assay::checks
