#include "checks/common/controls.hpp"

#include "base/stats/summary.hpp"
#include "base/text.hpp"
#include "oracle/divergence.hpp"

namespace assay::checks {

namespace {

constexpr std::size_t k_batch = 4;

Prompt first_half(Prompt prompt) {
  std::string& text = prompt.is_chat() ? prompt.messages.back().content : prompt.prompt;
  text = std::string(head(text, (text.size() + 1) / 2));
  return prompt;
}

} // namespace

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

} // namespace assay::checks
