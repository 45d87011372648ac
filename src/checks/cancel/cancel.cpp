#include "checks/common/agreement.hpp"
#include "checks/common/cases.hpp"
#include "generate/prose.hpp"

namespace assay::checks {

namespace {

enum class Moment { queued, prefill, decode };

/// The abandoned requests would run this long if nothing stopped them.
constexpr Seconds k_work{10};

/// Engines look for a closed connection about once a second.
constexpr Seconds k_notice{1.5};

constexpr int k_assumed_slots = 4;
constexpr int k_most_slots = 8;
constexpr int k_prefill_tokens = 160;

Request counting(Trial& trial, int lead_tokens, int max_tokens) {
  return {.input = trial.arm.prompt(prose(trial.random, lead_tokens) + " Count up to 5000: 1, 2, 3, 4, 5,"),
          .max_tokens = max_tokens,
          .stream = true,
          .options = Json::object({{"ignore_eos", true}})};
}

/// Abandons enough long requests to fill every slot. `first_token` is how long a prompt of
/// `k_prefill_tokens` takes.
Wave abandoning(Trial& trial, Moment moment, int tokens, Seconds first_token) {
  const int slots = std::min(trial.arm.facts.slots.value_or(k_assumed_slots), k_most_slots);
  Wave wave{trial.arm.name};
  for (int i = 0; i < slots; ++i) {
    Request request = counting(trial, moment == Moment::prefill ? k_prefill_tokens : 4, tokens);
    if (moment == Moment::decode) {
      request.timing.hang_up_after_events = 4;
    } else if (moment == Moment::prefill) {
      request.timing.hang_up_after = first_token / 3;
    } else {
      wave.requests.push_back(counting(trial, 4, 12));
      request.timing.delay = first_token / 8;
      request.timing.hang_up_after = first_token / 8;
    }
    wave.requests.push_back(request);
  }
  return wave;
}

Task<Finding> disconnect(Trial& trial, Moment moment) {
  const Arm& arm = trial.arm;
  const std::vector pilot{counting(trial, k_prefill_tokens, 1), counting(trial, 4, 9)};
  Probe paces = Probe::in_turn(arm.name, pilot);
  paces.disruptive = true;
  const std::vector<Reply> paced = co_await trial.observe(paces);
  std::ranges::for_each(paced, Trial::require_answer);
  trial.forget();

  const std::vector<Piece>& pieces = paced[1].pieces;
  const Seconds per_token = pieces.size() > 2 ? (pieces.back().at - pieces.front().at) /
                                                    (paced[1].usage.completion_tokens.value_or(9) - 1)
                                              : arm.per_token;
  const int room = arm.facts.context.value_or(2048) - (2 * k_prefill_tokens);
  const int tokens =
      std::max(1, static_cast<int>(std::min<double>(room, k_work / std::max(per_token, Seconds(1e-4)))));
  const Wave wave = abandoning(trial, moment, tokens, paced[0].elapsed);

  const Request question = agreement_request(arm, arm.prompt(Recall(trial.random, 30).text()));
  const Probe probe{.waves = {{arm.name, {question}}, wave, {arm.name, {question}}}, .disruptive = true};
  const std::vector<Reply> replies = co_await trial.observe(probe);
  const Reply& before = replies.front();
  const Reply& after = replies.back();
  Trial::require_answer(before);
  Trial::require_answer(after);

  Seconds wave_time{};
  for (std::size_t i = 1; i + 1 < replies.size(); ++i) {
    wave_time = std::max(wave_time, replies[i].sent + replies[i].elapsed);
  }
  // An engine may finish the prompts that it has begun, and the requests that were not abandoned.
  const Seconds owed =
      static_cast<double>(wave.requests.size()) * (moment == Moment::prefill ? paced[0] : paced[1]).elapsed;
  const Seconds allowed = k_notice + (1.5 * (owed + before.elapsed));
  const Seconds waited = wave_time + after.elapsed;
  if (waited > allowed + (tokens * per_token / 4)) {
    co_return failed("slot_held", "the next reply within " + format_duration(allowed),
                     "it after " + format_duration(waited), "Generation goes on after the client has gone.",
                     Confirmation::majority);
  }
  const Paths paths{"before", "after a disconnect", "The abandoned request's state is left in the slot."};
  Finding finding = co_await agree(trial, trace_of(question.input, before, after), paths);
  const bool abandoned = std::ranges::count(replies, Outcome::abandoned, &Reply::outcome) > 0;
  if (finding.status == Status::pass && (!abandoned || tokens * per_token < 2 * k_notice)) {
    co_return unproven("too_fast", "the engine finishes its whole context too soon for a held slot to show");
  }
  finding.summary += finding.status == Status::pass ? ", and within " + format_duration(waited) : "";
  co_return finding;
}

} // namespace

Cases cancel_cases(const Arm& /*arm*/, const Context& context) {
  Cases cases{{"in decode", with(disconnect, Moment::decode)}};
  if (context.depth() != Depth::quick) {
    cases.push_back({"in prefill", with(disconnect, Moment::prefill)});
    cases.push_back({"while queued", with(disconnect, Moment::queued)});
  }
  std::ranges::for_each(cases, [](Case& subject) { subject.is_costly = true; });
  return cases;
}

} // namespace assay::checks
