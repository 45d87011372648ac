#include "checks/common/noise.hpp"

#include "base/stats/summary.hpp"
#include "base/text.hpp"
#include "checks/common/divergence.hpp"

namespace assay::checks {

namespace {

constexpr std::size_t k_batch = 4;
constexpr std::size_t k_least_prompts = 3;

/// Rounding in the softmax alone stays below this.
constexpr double k_least_disturbance = 1e-8;

/// A prompt this far below the noisier ones was reached only in its last layers or positions.
constexpr double k_partly_disturbed = 1.0 / 10;

Prompt first_half(Prompt prompt) {
  std::string& text = prompt.is_chat() ? prompt.messages.back().content : prompt.prompt;
  text = std::string(head(text, (text.size() + 1) / 2));
  return prompt;
}

} // namespace

std::vector<double> Control::disturbed() const {
  std::vector<double> means;
  for (const Trace& trace : traces) {
    if (const auto shifts = trace.shifts(); !shifts.empty() && stats::mean(shifts) > k_least_disturbance) {
      means.push_back(stats::mean(shifts));
    }
  }
  // Partly disturbed prompts may be the most, so the yardstick is the least of the few noisiest, leaving
  // aside those in which an expert's routing changed.
  std::ranges::sort(means, std::greater());
  const auto plausible = std::ranges::find_if(means, [](double mean) { return mean < k_implausible_noise; });
  if (std::cmp_greater_equal(means.end() - plausible, k_least_prompts)) {
    const double least = plausible[k_least_prompts - 1] * k_partly_disturbed;
    std::erase_if(means, [&](double mean) { return mean < least; });
  }
  return means;
}

std::optional<double> Control::level() const {
  const std::vector<double> means = disturbed();
  return means.size() < k_least_prompts ? std::nullopt : std::optional(stats::geometric_mean(means));
}

Task<std::vector<Trace>> split_prefill(Context& context, const Arm& arm, std::vector<Baseline> baselines) {
  std::vector<Trace> traces;
  for (auto& [request, reply] : baselines) {
    context.activity = {"measuring noise: split prefill", traces.size(), baselines.size()};
    const Request opening{.input = first_half(request.input), .cold = true};
    request.cold = false;
    const Probe probe = Probe::in_turn(arm.name, {opening, request});
    traces.push_back(trace_of(request.input, reply, (co_await context.observe(probe)).replies.at(1)));
  }
  co_return traces;
}

Task<std::vector<Trace>> batched(Context& context, const Arm& arm, std::vector<Baseline> baselines) {
  std::vector<Trace> traces;
  while (traces.size() < baselines.size() && arm.facts.slots != 1) {
    context.activity = {"measuring noise: batched", traces.size(), baselines.size()};
    Wave wave{arm.name};
    for (std::size_t i = traces.size(); i < std::min(traces.size() + k_batch, baselines.size()); ++i) {
      wave.requests.push_back(baselines[i].request);
    }
    const Probe probe{.waves = {wave}};
    for (const Reply& reply : (co_await context.observe(probe)).replies) {
      const Baseline& alone = baselines[traces.size()];
      traces.push_back(trace_of(alone.request.input, alone.reply, reply));
    }
  }
  co_return traces;
}

double noise_floor(const std::vector<Trace>& traces) {
  const bool coarse = std::ranges::any_of(traces, [](const Trace& trace) {
    return !trace.positions.empty() &&
           (is_coarse(trace.positions[0].base) || is_coarse(trace.positions[0].other));
  });
  return coarse ? k_coarse_noise_floor : k_noise_floor;
}

} // namespace assay::checks
