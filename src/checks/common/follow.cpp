#include "checks/common/follow.hpp"

#include "oracle/divergence.hpp"

#include <algorithm>

namespace assay::checks {

namespace {

constexpr int k_misaligned_restarts = 3;

/// The baseline was never asked these, so the death may be an old bug.
Task<bool> kills_baseline(Context& context, const std::vector<Request>& requests) {
  const std::string& base = context.item().base;
  if (base.empty() || !context.plan().arm(base).recording.empty()) {
    co_return false;
  }
  const Probe probe = Probe::in_turn(base, requests);
  co_return std::ranges::any_of((co_await context.observe(probe)).replies, &Reply::died);
}

} // namespace

Request traced_request(const Prompt& prompt, int tokens, int top_logprobs) {
  return {.input = prompt,
          .max_tokens = tokens,
          .top_logprobs = top_logprobs,
          .stream = top_logprobs == 0,
          .cold = true};
}

Task<Trace> follow(Context& context, const Arm& arm, const Request& request, const Reply& base) {
  Trace trace{request.input, base};
  trace.other = co_await context.ask(arm.name, request);
  std::optional<std::size_t> next =
      trace.is_comparable() ? align(trace, 0, trace.other, false) : std::nullopt;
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
