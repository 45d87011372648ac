#include "oracle/trace.hpp"

#include "base/stats/summary.hpp"

namespace assay {

Steps::Steps(const Reply& reply) : all(reply.steps) {
  for (std::size_t i = 0; reply.steps.empty() && i < reply.pieces.size(); ++i) {
    all.push_back({.chosen = {.text = reply.pieces[i].text}});
  }
  const int unlisted_end = reply.finish == "stop" ? 1 : 0;
  one_per_token = std::ssize(all) + unlisted_end >= reply.usage.completion_tokens.value_or(0);
}

bool Steps::is_doubtful(std::size_t i) const {
  const Token& token = all[i].chosen;
  return (token.opaque && !token.id) || (!one_per_token && !is_ascii(token.text));
}

Reply tail_of(const Reply& reply, std::size_t start, int count) {
  const Steps steps(reply);
  Reply tail{.finish = "length"};
  for (std::size_t i = start; i < steps.all.size() && std::ssize(tail.steps) < count; ++i) {
    tail.text += tail.steps.emplace_back(steps.all[i]).chosen.text;
  }
  return tail;
}

bool has_same_text(const Reply& a, const Reply& b) {
  return a.text == b.text && a.reasoning == b.reasoning;
}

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

double Trace::mean_shift() const {
  const std::vector<double> all = shifts();
  return all.empty() ? 0 : stats::mean(all);
}

Trace trace_of(Prompt prompt, Reply base, Reply other) {
  Trace trace{std::move(prompt), std::move(base), std::move(other)};
  if (trace.is_comparable()) {
    align(trace, 0, trace.other, false);
  }
  return trace;
}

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

} // namespace assay
