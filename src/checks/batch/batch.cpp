#include "checks/common/agreement.hpp"
#include "checks/common/cases.hpp"
#include "checks/common/prose.hpp"
#include "checks/groups.hpp"

namespace assay::checks {

namespace {

constexpr std::array k_lengths{27, 75, 44, 130, 33, 58, 97, 21};

/// A long stream that runs beside the others. A reply that ends while it flows proves that requests
/// overlapped.
Request witness(Trial& trial) {
  return {.input = trial.arm.prompt(nonce(trial.random) + ". Count up to 500: 1, 2, 3, 4, 5,"),
          .max_tokens = 24 + (2 * trial.size),
          .stream = true,
          .options = Json::object({{"ignore_eos", true}})};
}

bool overlaps(const Reply& stream, const Reply& other) {
  const Seconds end = other.sent + other.elapsed - stream.sent;
  return stream.pieces.size() > 2 && stream.pieces[1].at < end &&
         end < stream.pieces[stream.pieces.size() - 2].at;
}

Task<Finding> together_and_alone(Trial& trial, bool shared_prefix) {
  const std::string prefix = shared_prefix ? prose(trial.random, 40) + " " : "";
  std::vector<Recall> recalls;
  Wave wave{trial.arm.name, {witness(trial)}};
  for (int i = 0; i < trial.size; ++i) {
    const Recall& recall = recalls.emplace_back(trial.random, k_lengths.at(i % k_lengths.size()));
    Request& request =
        wave.requests.emplace_back(agreement_request(trial.arm, trial.arm.prompt(prefix + recall.text())));
    request.cold = !shared_prefix;
    request.delay = Seconds(0.01);
  }
  const Probe probe{.waves = {wave}};
  const std::vector<Reply> together = co_await trial.observe(probe);
  if (std::ranges::any_of(together,
                          [](const Reply& reply) { return contains(lower(reply.error), "context size"); })) {
    co_return skipped("not_applicable", "the requests do not fit the context together");
  }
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
  Finding last;
  for (std::size_t i = 1; i < wave.requests.size(); ++i) {
    Request request = wave.requests[i];
    request.delay.reset();
    const Reply alone = co_await trial.answer_uncached(request);
    last = co_await agree(trial, trace_of(request.input, alone, together[i]), paths);
    if (last.status == Status::fail) {
      co_return last;
    }
    trial.forget_after(1);
  }
  if (std::ranges::none_of(together, [&](const Reply& reply) { return overlaps(together[0], reply); })) {
    co_return skipped("no_overlap", "the engine served the requests one at a time");
  }
  co_return last;
}

Cases batch_cases(const Arm& arm, const Context& context) {
  const int requests = by_depth(context.depth(), 3, 4, 16);
  return only_if(arm.facts.slots != 1, {{"unequal prompts", with(together_and_alone, false), requests, 1},
                                        {"shared prefix", with(together_and_alone, true), requests - 1, 1}});
}

} // namespace

Checks batch_checks() {
  return {case_check("batch.agreement",
                     "Do unequal prompts get the same replies together as alone, with no marker crossing?",
                     batch_cases)};
}

} // namespace assay::checks
