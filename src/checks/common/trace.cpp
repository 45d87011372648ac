#include "checks/common/trace.hpp"

#include "checks/common/shift.hpp"

#include <algorithm>

namespace assay::checks {

namespace {

/// What follows a divergence is wasted, so a restart asks for few tokens.
constexpr int k_tokens_per_restart = 10;
constexpr int k_misaligned_restarts = 3;

struct Steps {
  std::vector<Step> all;
  bool one_per_token = true;

  explicit Steps(const Reply& reply) : all(reply.steps) {
    for (std::size_t i = 0; reply.steps.empty() && i < reply.pieces.size(); ++i) {
      all.push_back({.chosen = {.text = reply.pieces[i].text}});
    }
    const int unlisted_end = reply.finish == "stop" ? 1 : 0;
    one_per_token = std::ssize(all) + unlisted_end >= reply.completion_tokens.value_or(0);
  }

  /// Whether step `i` may stand for other tokens than it seems to: parts of a character go unlisted or
  /// unnamed.
  bool is_doubtful(std::size_t i) const {
    const Token& token = all[i].chosen;
    const bool ascii = std::ranges::all_of(token.text, [](unsigned char c) { return c < 0x80; });
    return (token.opaque && !token.id) || (!one_per_token && !ascii);
  }
};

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
  return same_text ? base.all.size() : std::max(i, start + 1);
}

/// Makes the requests that put an arm at one of the base's positions.
class Continuations {
public:
  Continuations(const Arm& arm, const Request& request, const Reply& base)
      : m_arm(arm), m_request(request), m_steps(base) {
    m_request.cold = false;
  }

  /// Renders and tokenizes the prompt, as far as the arm can.
  Task<bool> prepare(Context& context) {
    if (m_request.input.is_chat() && m_arm.renders && m_arm.raw.works) {
      const Request render{.action = Action::render, .input = m_request.input};
      m_request.input = {(co_await context.ask(m_arm.name, render)).text};
    }
    const bool have_ids =
        std::ranges::all_of(m_steps.all, [](const Step& step) { return step.chosen.id.has_value(); });
    if (m_arm.token_ids && have_ids && m_steps.one_per_token && !m_request.input.is_chat()) {
      const Request tokenize{.action = Action::tokenize, .input = m_request.input};
      m_request.ids = (co_await context.ask(m_arm.name, tokenize)).ids;
    }
    co_return !m_request.input.text().empty();
  }

  std::size_t end() const { return m_steps.all.size(); }

  Request at(std::size_t start) const {
    Request request = m_request;
    const auto left = static_cast<int>(end() - start);
    request.max_tokens = std::min(left, k_tokens_per_restart);
    if (request.ids.empty()) {
      if (request.input.is_chat()) {
        request.input.messages.push_back({"assistant", ""});
      }
      std::string& text =
          request.input.is_chat() ? request.input.messages.back().content : request.input.prompt;
      for (std::size_t i = 0; i < start; ++i) {
        text += m_steps.all[i].chosen.text;
      }
      return request;
    }
    // The last token is never fed back, and may be one that a grammar cannot name.
    for (std::size_t i = 0; i < start || (m_arm.forcing && i + 1 < end()); ++i) {
      (i < start ? request.ids : request.forced_ids).push_back(*m_steps.all[i].chosen.id);
    }
    request.max_tokens = m_arm.forcing ? left : request.max_tokens;
    return request;
  }

private:
  const Arm& m_arm;
  Request m_request;
  Steps m_steps;
};

bool is_comparable(const Trace& trace) {
  return trace.base.ok() && trace.other.ok() && !trace.prompts_differ();
}

} // namespace

bool Trace::prompts_differ() const {
  return base.prompt_tokens && other.prompt_tokens && base.prompt_tokens != other.prompt_tokens;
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
  if (next.value_or(continuations.end()) >= continuations.end() || !co_await continuations.prepare(context)) {
    co_return trace;
  }
  for (int misaligned = 0; next && *next < continuations.end() && misaligned < k_misaligned_restarts;) {
    const Request continuation = continuations.at(*next);
    const Reply reply = co_await context.ask(arm.name, continuation);
    if (reply.died()) {
      trace.other = reply;
      break;
    }
    // Text may tokenize otherwise than it was generated, and a template may close a partial answer.
    if (reply.ok() && base.prompt_tokens &&
        reply.prompt_tokens == *base.prompt_tokens + static_cast<int>(*next)) {
      next = align(trace, *next, reply, !continuation.forced_ids.empty());
    } else {
      ++misaligned;
      ++*next;
    }
  }
  co_return trace;
}

} // namespace assay::checks
