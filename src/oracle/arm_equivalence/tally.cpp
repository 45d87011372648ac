#include "oracle/arm_equivalence/tally.hpp"

#include "base/text.hpp"
#include "oracle/arm_equivalence/parity.hpp"
#include "oracle/divergence.hpp"

#include <fmt/format.h>

namespace assay::oracle {

namespace {

struct Divergence {
  const Trace* trace;
  const Position* position;
};

std::string token_label(const Token& token) {
  return token.text.empty() ? "the end" : in_quotes(token.text);
}

void add_divergences(const std::vector<Trace>& traces, Row& row) {
  std::vector<Divergence> divergences;
  for (const Trace& trace : traces) {
    for (const Position& position : trace.positions) {
      if (position.flipped) {
        divergences.push_back({&trace, &position});
      }
    }
  }
  std::ranges::stable_sort(divergences, std::greater(),
                           [](const Divergence& d) { return top_two_gap(d.position->base); });
  Json list = Json::array();
  for (const auto& [trace, position] : divergences) {
    const auto gap = top_two_gap(position->base);
    list.push(Json::object({{"prompt", trace - traces.data() + 1},
                            {"position", position->index + 1},
                            {"base_token", position->base.chosen.text},
                            {"new_token", position->other.chosen.text},
                            {"gap", gap},
                            {"kl", position->shift}}));
    row.details.push_back(fmt::format("{}, token {}: {} became {}{}", prompt_label(traces, *trace),
                                      position->index + 1, token_label(position->base.chosen),
                                      token_label(position->other.chosen),
                                      gap ? fmt::format(", top-2 gap {:.2f}", *gap) : ""));
  }
  row.data.set("divergences", list);
}

} // namespace

Tally::Tally(const std::vector<Trace>& traces) {
  for (const Trace& trace : traces) {
    if (trace.positions.empty() || trace.base.output().empty()) {
      continue;
    }
    ++(trace.prompt.is_chat() ? chat_prompts : raw_prompts);
    different_texts += trace.base.output() == trace.other.output() ? 0 : 1;
    positions += static_cast<int>(trace.positions.size());
    unreached += static_cast<int>(std::max(trace.base.steps.size(), trace.base.pieces.size()) -
                                  trace.positions.size());
    flips += static_cast<int>(std::ranges::count_if(trace.positions, &Position::flipped));
    std::ranges::copy(trace.shifts(), std::back_inserter(shifts));
  }
}

bool Tally::identical() const {
  return flips == 0 && different_texts == 0 &&
         std::ranges::all_of(shifts, [](double shift) { return shift == 0; });
}

std::string Tally::extent() const {
  const std::string kinds =
      raw_prompts > 0 && chat_prompts > 0
          ? fmt::format("{} raw and {}", raw_prompts, count_of(chat_prompts, "chat prompt"))
          : count_of(prompts(), raw_prompts > 0 ? "raw prompt" : "chat prompt");
  return fmt::format("{} of {}", count_of(positions, "position"), kinds);
}

std::string prompt_label(const std::vector<Trace>& traces, const Trace& trace) {
  return fmt::format("prompt {} {}", &trace - traces.data() + 1, in_quotes(trace.prompt.text(), 24));
}

Row answers_row(const std::vector<Trace>& traces, const Tally& tally) {
  Row row{.id = k_parity_answers,
          .data = Json::object({{"method", tally.shifts.empty() ? "text" : "logprobs"},
                                {"raw_prompts", tally.raw_prompts},
                                {"chat_prompts", tally.chat_prompts},
                                {"positions", tally.positions},
                                {"positions_unreached", tally.unreached},
                                {"different_texts", tally.different_texts}})};
  add_divergences(traces, row);
  if (tally.prompts() == 0) {
    row.status = Status::skip;
    row.reason = "nothing_compared";
    row.summary = "no prompt gave text on both arms from the same prompt tokens";
  }
  return row;
}

} // namespace assay::oracle
