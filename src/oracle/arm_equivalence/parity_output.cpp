#include "base/text.hpp"
#include "oracle/arm_equivalence/parity.hpp"
#include "oracle/arm_equivalence/tally.hpp"
#include "oracle/divergence.hpp"

#include <fmt/format.h>

namespace assay::oracle {

namespace {

/// A weak model can wander into a loop or a stop after a harmless divergence, but not in this many prompts.
constexpr std::size_t k_too_many_for_chance = 4;

struct Fault {
  const char* reason;
  const char* phrase;
  std::vector<const Trace*> traces;
};

bool is_blank(const Reply& reply) {
  return trim(reply.output()).empty();
}

bool trace_parts_at_near_tie(const Trace& trace) {
  const Position* flip = trace.first_flip();
  if (flip == nullptr) {
    // A trace that ends early stopped at part of a character, and where it parts is unknown.
    return trace.positions.size() < std::max(trace.base.steps.size(), trace.base.pieces.size()) &&
           !is_blank(trace.other);
  }
  return is_near_tie(flip->base);
}

/// True if the arm passed over its own likeliest token, where the baseline took it.
bool is_not_greedy(const Trace& trace) {
  const Position* flip = trace.first_flip();
  const auto passed_over = [](const Step& step) {
    return !step.chosen.opaque && is_outranked(step, step.chosen);
  };
  return flip != nullptr && passed_over(flip->other) && !passed_over(flip->base);
}

bool spells_tokens_otherwise(const Trace& trace) {
  return !trace.base.steps.empty() && trace.first_flip() == nullptr &&
         trace.positions.size() == trace.base.steps.size() &&
         trace.other.steps.size() == trace.base.steps.size() &&
         trim(trace.base.output()) != trim(trace.other.output());
}

std::vector<Fault> faults_of(const std::vector<Trace>& traces, bool same_engine) {
  const auto where = [&](auto holds) {
    std::vector<const Trace*> found;
    for (const Trace& trace : traces) {
      if (trace.base.ok() && holds(trace)) {
        found.push_back(&trace);
      }
    }
    return found;
  };
  const auto beyond_chance = [&](auto degenerate) {
    auto found = where([&](const Trace& t) {
      return t.other.ok() && !t.prompts_differ() && degenerate(t.other) && !degenerate(t.base);
    });
    if (found.size() < k_too_many_for_chance && found.size() * 2 <= traces.size()) {
      std::erase_if(found, [](const Trace* trace) { return trace_parts_at_near_tie(*trace); });
    }
    return found;
  };
  return {
      {"died", "the engine died", where([](const Trace& t) { return t.other.died(); })},
      {"refused", "an error in place of a reply", where([](const Trace& t) { return !t.other.ok(); })},
      {"empty", "empty output", beyond_chance(is_blank)},
      {"loop", "a new loop", beyond_chance([](const Reply& reply) { return loops(reply.output()); })},
      {"not_greedy", "greedy decoding passed over the likeliest token", where(is_not_greedy)},
      {"text_differs", "other text for the same tokens",
       where([&](const Trace& t) { return same_engine && spells_tokens_otherwise(t); })},
  };
}

Row judge_prompt_kind(const std::vector<Trace>& traces, bool chat) {
  const char* kind = chat ? "chat" : "raw";
  Row row{.id = k_parity_prompt, .case_name = kind};
  int counted = 0;
  for (const Trace& trace : traces) {
    if (trace.prompt.is_chat() == chat && trace.base.usage.prompt_tokens && trace.other.usage.prompt_tokens) {
      ++counted;
      if (trace.prompts_differ()) {
        row.details.push_back(fmt::format("{}: {} tokens became {}", prompt_label(traces, trace),
                                          *trace.base.usage.prompt_tokens, *trace.other.usage.prompt_tokens));
      }
    }
  }
  row.data = Json::object({{"prompts", counted}, {"different", row.details.size()}});
  if (counted == 0) {
    row.status = Status::skip;
  } else if (row.details.empty()) {
    row.summary =
        fmt::format("the same token counts for {}", count_of(counted, fmt::format("{} prompt", kind)));
  } else {
    row.status = Status::fail;
    row.reason = "prompt_tokens";
    row.headline = fmt::format("{} prompts differ", kind);
    row.summary =
        fmt::format("{} of {} {} prompts differ in token count, so the {} differs", row.details.size(),
                    counted, kind, chat ? "chat template or the tokenizer" : "tokenizer");
  }
  return row;
}

} // namespace

bool loops(std::string_view text) {
  constexpr std::size_t least_repeats = 5;
  constexpr std::size_t least_bytes = 16;
  for (std::size_t period = 1; period * least_repeats <= text.size(); ++period) {
    std::size_t run = period;
    while (run < text.size() && text[text.size() - 1 - run] == text[text.size() - 1 - run + period]) {
      ++run;
    }
    if (run >= std::max({period * least_repeats, least_bytes, text.size() / 2})) {
      return true;
    }
  }
  return false;
}

Rows judge_prompts(const std::vector<Trace>& traces) {
  Rows rows{judge_prompt_kind(traces, false), judge_prompt_kind(traces, true)};
  // Parity is required, and a kind that was not asked or not counted must not hold it up.
  std::erase_if(rows, [](const Row& row) { return row.status == Status::skip; });
  return rows;
}

Row judge_output(const std::vector<Trace>& traces, bool same_engine) {
  const auto asked =
      static_cast<std::size_t>(std::ranges::count_if(traces, [](const Trace& t) { return t.base.ok(); }));
  if (asked == 0) {
    return {.id = k_parity_output,
            .status = Status::skip,
            .reason = "nothing_compared",
            .summary = "the baseline answered no prompt: " + traces.at(0).base.trouble()};
  }
  Row row{.id = k_parity_output,
          .summary = fmt::format("no new errors, loops or empty output in {}", count_of(asked, "prompt"))};
  if (asked < traces.size()) {
    row.summary += fmt::format("; the baseline did not answer {} more", traces.size() - asked);
  }
  for (const auto& [reason, phrase, found] : faults_of(traces, same_engine)) {
    if (found.empty()) {
      continue;
    }
    row.status = Status::fail;
    row.reason = reason;
    row.headline = phrase;
    row.summary = fmt::format("{} on {} of {}", phrase, found.size(), count_of(asked, "prompt"));
    for (const Trace* trace : found) {
      row.details.push_back(
          fmt::format("{}: {} became {}", prompt_label(traces, *trace), in_quotes(trace->base.output(), 40),
                      trace->other.ok() ? in_quotes(trace->other.output(), 40) : trace->other.trouble()));
    }
    break;
  }
  return row;
}

} // namespace assay::oracle
