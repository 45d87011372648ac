#include "base/text.hpp"
#include "oracle/arm_equivalence/parity.hpp"
#include "oracle/arm_equivalence/tally.hpp"

#include <fmt/format.h>

namespace assay::oracle {

namespace {

bool parts_only_at_ties(const Trace& trace) {
  return trace.first_flip() != nullptr &&
         std::ranges::all_of(trace.positions, [](const Position& p) { return !p.flipped || is_tie(p); });
}

} // namespace

Row judge_strictly(const std::vector<Trace>& traces, ParityRule rule) {
  const Tally tally(traces);
  Row row = answers_row(traces, tally);
  row.data.set("method", name_of(rule));
  int answered = 0;
  int different = 0;
  int unexcused = 0;
  for (const Trace& trace : traces) {
    if (trace.base.ok() && trace.other.ok()) {
      const bool differs = !has_same_text(trace.base, trace.other);
      ++answered;
      different += differs ? 1 : 0;
      unexcused += differs && (rule == ParityRule::exact || !parts_only_at_ties(trace)) ? 1 : 0;
    }
  }
  if (different == 0 && row.status == Status::skip) {
    return row;
  }
  const std::string share = fmt::format("{} of {} replies differ", different, answered);
  if (unexcused == 0) {
    row.reason = different == 0 ? "identical" : "ties";
    row.summary = different == 0 ? "identical bytes over " + tally.extent() : share + ", only at top-2 ties";
    row.headline = "same answers";
  } else if (rule == ParityRule::ties && tally.shifts.empty() && tally.positions > 0) {
    row.status = Status::unresolved;
    row.reason = "no_logprobs";
    row.summary = share + ", and with no log-probabilities a tie cannot be seen";
    row.headline = "parity unresolved";
  } else {
    row.status = Status::fail;
    row.reason = rule == ParityRule::exact ? "different" : "not_a_tie";
    row.summary =
        rule == ParityRule::exact
            ? share
            : fmt::format("{}, {} of them at the first token or away from a top-2 tie", share, unexcused);
    row.headline = "answers differ";
  }
  return row;
}

} // namespace assay::oracle
