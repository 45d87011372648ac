#include "checks/common/agreement.hpp"
#include "checks/common/cases.hpp"
#include "generate/prose.hpp"
#include "oracle/spelling.hpp"

namespace assay::checks {

namespace {

constexpr std::array k_lengths{27, 75, 44, 130, 33, 58, 97, 21};
/// A reply streams for about this long, so that a request beside it can be answered meanwhile.
constexpr Seconds k_overlap_time{0.5};
constexpr std::size_t k_least_overlap_tokens = 16;
constexpr int k_prefix_words = 40;
constexpr int k_most_crowded_slots = 8;
constexpr int k_tosses = 32;
constexpr int k_neighbour_prompt = 360;
constexpr int k_neighbour_tokens = 48;

/// Returns a request for a long stream that runs beside the others. A reply that ends during it proves that
/// requests overlapped.
Request background_stream(Trial& trial) {
  return {.input = trial.arm.prompt(random_words(trial.random) + ". Count up to 500: 1, 2, 3, 4, 5,"),
          .max_tokens = 24 + (2 * trial.size),
          .stream = true,
          .options = Json::object({{"ignore_eos", true}})};
}

bool overlaps(const Reply& stream, const Reply& other) {
  const Seconds end = other.sent + other.elapsed - stream.sent;
  return stream.pieces.size() > 2 && stream.pieces[1].at < end &&
         end < stream.pieces[stream.pieces.size() - 2].at;
}

/// Correct replies prove nothing unless one of them overlapped the first, the background stream.
Finding if_overlapped(Finding finding, const std::vector<Reply>& together) {
  const auto overlaps_background = [&](const Reply& reply) { return overlaps(together[0], reply); };
  return finding.fails() || std::ranges::any_of(together, overlaps_background)
             ? std::move(finding)
             : unproven("no_overlap", "the engine served the requests one at a time");
}

/// Throws a skip if the requests do not fit.
Task<std::vector<Reply>> send_together(Trial& trial, Wave wave) {
  const Probe probe{.waves = {std::move(wave)}};
  std::vector<Reply> together = co_await trial.observe(probe);
  if (std::ranges::any_of(together, &Reply::overflowed)) {
    throw skipped("not_applicable", "the requests do not fit the context together");
  }
  co_return together;
}

/// Sends each request but the first again, alone. Returns the first failure, or else the last finding.
Task<Finding> as_alone(Trial& trial, const Wave& wave, const std::vector<Reply>& together, Paths paths) {
  Finding last;
  for (std::size_t i = 1; i < wave.requests.size() && !last.fails(); ++i) {
    trial.forget_after(1);
    Request request = wave.requests[i];
    request.timing.delay.reset();
    const Reply alone = co_await trial.answer_uncached(request);
    last = co_await agree(trial, trace_of(request.input, alone, together[i]), paths);
  }
  co_return last;
}

Task<Finding> together_and_alone(Trial& trial, bool shared_prefix) {
  const std::string prefix = shared_prefix ? prose(trial.random, k_prefix_words) + " " : "";
  std::vector<Recall> recalls;
  Wave wave{trial.arm.name, {background_stream(trial)}};
  for (int i = 0; i < trial.size; ++i) {
    const Recall& recall = recalls.emplace_back(trial.random, k_lengths.at(i % k_lengths.size()));
    Request& request =
        wave.requests.emplace_back(agreement_request(trial.arm, trial.arm.prompt(prefix + recall.text())));
    request.cold = !shared_prefix;
    request.timing.delay = Seconds(0.01);
  }
  const std::vector<Reply> together = co_await send_together(trial, wave);
  std::ranges::for_each(together, Trial::require_answer);

  for (std::size_t i = 0; i < recalls.size(); ++i) {
    for (const Recall& other : recalls) {
      if (other.number != recalls[i].number && contains(together[i + 1].output(), other.number)) {
        co_return failed(
            "marker_crossed", "each reply to know only its own prompt's number",
            fmt::format("{} in the reply to the prompt with {}", other.number, recalls[i].number),
            "Requests in one batch read each other's cache or get each other's output.");
      }
    }
  }
  const Paths paths{"alone", "in a batch",
                    "Padding, masks or positions are wrong when unequal prompts share a batch."};
  co_return if_overlapped(co_await as_alone(trial, wave, together, paths), together);
}

/// Sends short requests, each with its own limit, beside one that is far longer and samples wildly.
Task<Finding> unlike_neighbours(Trial& trial) {
  Request neighbour = background_stream(trial);
  neighbour.input = trial.arm.prompt(prose(trial.random, trial.size));
  neighbour.max_tokens = k_neighbour_tokens;
  neighbour.options.update(
      Json::object({{"temperature", 2}, {"seed", 1}, {"top_k", 40}, {"frequency_penalty", 2}}));
  Wave wave{trial.arm.name, {neighbour}};
  for (const int limit : {3, 10}) {
    Request request = agreement_request(trial.arm, trial.arm.prompt(prose(trial.random, 20 + limit)));
    request.max_tokens = limit;
    request.timing.delay = Seconds(0.005 + (limit * 0.001));
    wave.requests.push_back(request);
  }
  const std::vector<Reply> together = co_await send_together(trial, wave);
  // What the neighbour samples may be no valid text, which is another check's concern.
  std::ranges::for_each(together.begin() + 1, together.end(), Trial::require_answer);
  const Paths paths{"alone", "beside unlike requests",
                    "Requests in one batch get each other's padding, limits or sampler."};
  const Finding finding = co_await as_alone(trial, wave, together, paths);
  if (finding.status == Status::pass &&
      std::ranges::none_of(together.begin() + 1, together.end(), [&](const Reply& reply) {
        return reply.sent + reply.elapsed < together[0].sent + together[0].elapsed;
      })) {
    co_return unproven("no_overlap", "the engine served the requests one at a time");
  }
  co_return finding;
}

/// Sends more requests than there are slots, so that some wait. Their prompts differ only at the end, where a
/// token matters most.
Task<Finding> crowd(Trial& trial) {
  const std::string prefix = prose(trial.random, k_prefix_words);
  Wave wave{trial.arm.name, {background_stream(trial)}};
  for (int i = 0; i < trial.size; ++i) {
    Request request =
        agreement_request(trial.arm, trial.arm.prompt(prefix + " " + random_words(trial.random, 2)));
    request.cold = false;
    request.stream = request.stream || i % 2 == 1;
    wave.requests.push_back(request);
  }
  const std::vector<Reply> together = co_await send_together(trial, wave);
  std::ranges::for_each(together, Trial::require_answer);
  if (trial.arm.raw.works) {
    std::ranges::for_each(together, [](const Reply& reply) { require(oracle::spells_its_tokens(reply)); });
  }
  const Paths paths{"alone", "in a crowd",
                    "A request that waits for a slot, or shares a prefix, gets another's state or settings."};
  co_return if_overlapped(co_await as_alone(trial, wave, together, paths), together);
}

/// Returns a request that samples between two tokens. The biases fix their order and the temperature evens
/// their odds, so the text depends on the seed and not on the arithmetic.
Request coin_tosses(Trial& trial) {
  return {.input = trial.arm.prompt(random_words(trial.random)),
          .max_tokens = trial.size,
          .stream = true,
          .options = Json::object({{"logit_bias", Json::object({{"70", 100}, {"75", 60}})},
                                   {"temperature", 1000.0},
                                   {"top_k", 2},
                                   {"top_p", 1.0},
                                   {"min_p", 0.0},
                                   {"seed", 1 + static_cast<int>(trial.random.below(100'000))}})};
}

Task<Finding> seeded(Trial& trial) {
  const Wave wave{trial.arm.name, {background_stream(trial), coin_tosses(trial), coin_tosses(trial)}};
  const std::vector<Reply> together = co_await send_together(trial, wave);
  for (std::size_t i = 1; i < together.size(); ++i) {
    if (together[i].declined()) {
      co_return skipped("not_applicable", "the engine does not take it: " + together[i].trouble());
    }
    Trial::require_answer(together[i]);
    const Reply alone = co_await trial.answer(wave.requests[i]);
    Finding finding = oracle::same_text(
        alone, together[i],
        {"alone", "for its seed in a batch",
         "Requests in a batch share their random numbers, or text crosses between streams.", "other_draws"});
    if (finding.fails()) {
      finding.confirmation = Confirmation::majority;
      const Reply again = co_await trial.answer(wave.requests[i]);
      co_return has_same_text(alone, again)
          ? finding
          : skipped("not_applicable", "a seed does not repeat its text even alone");
    }
  }
  co_return if_overlapped(passed("a seed gives one text, alone and in a batch"), together);
}

/// With several slots, a request of one token need not wait for the end of a long reply.
Task<Finding> served_beside(Trial& trial) {
  if (trial.arm.facts.slots <= 1) {
    co_return skipped("not_applicable", "the engine does not say that it has several slots");
  }
  Request stream = background_stream(trial);
  stream.max_tokens = trial.size;
  const Request brief{.input = trial.arm.prompt(random_words(trial.random, 1)),
                      .timing = {.delay = k_overlap_time / 20}};
  const Probe probe{.waves = {{trial.arm.name, {stream, brief}}}};
  const std::vector<Reply> replies = co_await trial.observe(probe);
  std::ranges::for_each(replies, Trial::require_answer);
  const std::vector<Piece>& pieces = replies[0].pieces;
  if (overlaps(replies[0], replies[1])) {
    co_return passed("a short request is answered while a long reply flows");
  }
  const Seconds sent = replies[1].sent - replies[0].sent;
  if (pieces.size() < k_least_overlap_tokens || sent + replies[1].elapsed < pieces.back().at ||
      pieces.back().at - std::max(sent, pieces.front().at) < k_overlap_time / 5) {
    co_return skipped("no_overlap", "the long reply was too short to tell");
  }
  co_return failed("one_at_a_time",
                   fmt::format("a server with {} slots to answer a short request during a long reply",
                               trial.arm.facts.slots.value_or(0)),
                   "it wait " + format_duration(replies[1].elapsed) + ", until that had ended",
                   "A lock is held for a whole reply.", Confirmation::majority);
}

} // namespace

Cases batch_cases(const Arm& arm, const Context& context) {
  const int requests = by_depth(context.depth(), 3, 4, 16);
  Cases cases{{"unequal prompts", with(together_and_alone, false), requests, 1},
              {.name = "shared prefix",
               .run = with(together_and_alone, true),
               .size = requests - 1,
               .least_size = 1,
               .is_costly = true}};
  cases.push_back({.name = "unlike neighbours",
                   .run = unlike_neighbours,
                   .size = std::min(k_neighbour_prompt, longest_prompt(arm, context.depth()) / 3),
                   .is_costly = true});
  if (arm.facts.slots > 1) {
    const int tokens = static_cast<int>(k_overlap_time / std::max(arm.per_token, Seconds(1e-3)));
    cases.push_back({.name = "overlap",
                     .run = served_beside,
                     .size = std::max(2 * int{k_least_overlap_tokens}, std::min(tokens, room_in(arm) / 2)),
                     .is_costly = true});
  }
  if (arm.facts.slots > 2 && has(arm.facts.native_options, "logit_bias")) {
    cases.push_back({.name = "seeded", .run = seeded, .size = k_tosses, .is_costly = true});
  }
  if (arm.facts.slots > 1 && arm.facts.slots <= k_most_crowded_slots) {
    cases.push_back(
        {.name = "crowd", .run = crowd, .size = arm.facts.slots.value_or(0) + 2, .is_costly = true});
  }
  return only_if(arm.facts.slots != 1, cases);
}

} // namespace assay::checks
