#include "checks/common/trace.hpp"

#include "checks/common/divergence.hpp"

#include <algorithm>

namespace assay::checks {

namespace {

constexpr int k_misaligned_restarts = 3;

/// Adds the positions of `reply`, which continues the base from its step `start`. Returns the step from which
/// to go on, if there is one.
std::optional<std::size_t> align(Trace& trace, std::size_t start, const Reply& reply, bool forced) {
  const Steps base(trace.base);
  const Steps other(reply);
  const bool same_text = start == 0 && reply.output() == trace.base.output();
  std::size_t i = start;
  for (std::size_t j = 0; i < base.all.size() && j < other.all.size(); ++i, ++j) {
    const bool doubtful = base.is_doubtful(i) || other.is_doubtful(j);
    if (doubtful && !same_text) {
      return std::nullopt;
    }
    Position position{i, base.all[i], other.all[j], divergence(base.all[i], other.all[j])};
    if (forced) {
      position.other.chosen = position.other.top.empty() ? position.base.chosen : position.other.top[0];
    }
    position.flipped = !doubtful && !same_token(position.base.chosen, position.other.chosen);
    // Without log-probabilities, the same text in other pieces is no divergence.
    position.flipped = position.flipped && !(same_text && reply.steps.empty());
    trace.positions.push_back(position);
    if (position.flipped && !forced) {
      return i + 1;
    }
  }
  if (i < base.all.size() && reply.finish == "stop" && !forced && !same_text) {
    trace.positions.push_back(
        {.index = i, .base = base.all[i], .other = {.chosen = {.opaque = true}}, .flipped = true});
    return i + 1;
  }
  if (!same_text && start > 0 && i < base.all.size() && i > start + 1) {
    // Going on from the very end of a reply would be a whole-prompt cache hit, which is the cache checks'
    // job.
    trace.positions.pop_back();
    return i - 1;
  }
  return same_text ? base.all.size() : std::max(i, start + 1);
}

/// The baseline was never asked these, so the death may be an old bug.
Task<bool> kills_baseline(Context& context, const std::vector<Request>& requests) {
  const std::string& base = context.item().base;
  if (base.empty() || !context.plan().arm(base).recording.empty()) {
    co_return false;
  }
  const Probe probe = Probe::in_turn(base, requests);
  co_return std::ranges::any_of((co_await context.observe(probe)).replies, &Reply::died);
}

bool is_comparable(const Trace& trace) {
  return trace.base.ok() && trace.other.ok() && !trace.prompts_differ();
}

} // namespace

bool is_tie(const Position& position) {
  const auto level = [](const Step& step, const Token& rival) {
    return top_two_gap(step) == 0 && gap_to(step, rival) == 0;
  };
  return position.index > 0 &&
         (level(position.base, position.other.chosen) || level(position.other, position.base.chosen));
}

bool Trace::prompts_differ() const {
  return base.usage.prompt_tokens && other.usage.prompt_tokens &&
         base.usage.prompt_tokens != other.usage.prompt_tokens;
}

const Position* Trace::first_flip() const {
  const auto found = std::ranges::find_if(positions, &Position::flipped);
  return found == positions.end() ? nullptr : &*found;
}

std::vector<double> Trace::shifts() const {
  std::vector<double> result;
  for (const Position& position : positions) {
    if (position.shift) {
      result.push_back(*position.shift);
    }
  }
  return result;
}

Request traced_request(const Prompt& prompt, int tokens, int top_logprobs) {
  return {.input = prompt,
          .max_tokens = tokens,
          .top_logprobs = top_logprobs,
          .stream = top_logprobs == 0,
          .cold = true};
}

Trace trace_of(Prompt prompt, Reply base, Reply other) {
  Trace trace{std::move(prompt), std::move(base), std::move(other)};
  if (is_comparable(trace)) {
    align(trace, 0, trace.other, false);
  }
  return trace;
}

Task<Trace> follow(Context& context, const Arm& arm, const Request& request, const Reply& base) {
  Trace trace{request.input, base};
  trace.other = co_await context.ask(arm.name, request);
  std::optional<std::size_t> next = is_comparable(trace) ? align(trace, 0, trace.other, false) : std::nullopt;
  Continuations continuations(arm, request, base);
  // A generator cannot be put at a position, and images cannot be rendered into a raw prompt.
  if (next.value_or(continuations.end()) >= continuations.end() || arm.is_program() ||
      !request.input.images.empty() || !co_await continuations.prepare(context)) {
    co_return trace;
  }
  std::vector sent{request};
  for (int misaligned = 0; next && *next < continuations.end() && misaligned < k_misaligned_restarts;) {
    const Request continuation = sent.emplace_back(continuations.at(*next));
    const Reply reply = co_await context.ask(arm.name, continuation);
    if (reply.died()) {
      trace.kills_both = co_await kills_baseline(context, sent);
      trace.other = trace.kills_both ? trace.other : reply;
      break;
    }
    // Text may tokenize otherwise than it was generated, and a template may close a partial answer.
    if (reply.ok() && base.usage.prompt_tokens &&
        reply.usage.prompt_tokens == *base.usage.prompt_tokens + static_cast<int>(*next)) {
      next = align(trace, *next, reply, !continuation.constraints.forced_ids.empty());
    } else {
      ++misaligned;
      ++*next;
    }
  }
  co_return trace;
}

} // namespace assay::checks
