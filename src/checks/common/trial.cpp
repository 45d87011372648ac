#include "checks/common/trial.hpp"

#include "checks/common/refusals.hpp"
#include "generate/prose.hpp"
#include "oracle/invariants.hpp"

namespace assay::checks {

Task<std::vector<Reply>> Trial::observe(Probe probe) {
  Observation observation = co_await context.observe(probe);
  episode.add(std::move(probe), observation);
  require(oracle::engine_lives(observation));
  co_return std::move(observation.replies);
}

void Trial::require_answer(const Reply& reply) {
  if (reply.outcome == Outcome::unsupported) {
    throw skipped("not_applicable", reply.trouble());
  }
  if (reply.declined()) {
    throw skipped("refused", "the engine refuses it: " + reply.trouble()).as_refusal();
  }
  if (!reply.ok()) {
    throw failed("error", "an answer", reply.trouble(), "The server fails on a valid request.");
  }
}

Task<Reply> Trial::ask(Request request) {
  co_return (co_await observe(Probe::in_turn(arm.name, {std::move(request)}))).at(0);
}

Task<std::vector<Reply>> Trial::answers(std::vector<Request> requests) {
  std::vector<Reply> replies = co_await observe(Probe::in_turn(arm.name, requests));
  for (std::size_t i = 0; i < replies.size(); ++i) {
    if (is_wrongly_refused(arm, requests.at(i), replies[i])) {
      throw failed("refused", "an answer", replies[i].trouble(),
                   "The server refuses a valid request, or the route is missing.")
          .as_refusal();
    }
    require_answer(replies[i]);
  }
  co_return replies;
}

Task<Reply> Trial::answer(Request request) {
  co_return (co_await answers(std::vector(1, request))).at(0);
}

std::vector<Request> Trial::uncached(Request request) {
  std::vector<Request> requests;
  while (std::ssize(requests) < arm.facts.prompts_to_flush_cache) {
    requests.push_back({.input = arm.prompt(fmt::format("{} {}", requests.size(), random_words(random, 1)))});
  }
  request.cold = true;
  requests.push_back(std::move(request));
  return requests;
}

Task<Reply> Trial::answer_uncached(Request request) {
  co_return (co_await answers(uncached(std::move(request)))).back();
}

Task<int> Trial::count_tokens(std::string text) {
  const Request request{.action = arm.token_ids ? Action::tokenize : Action::generate,
                        .input = {std::move(text)}};
  const Reply reply = co_await answer(request);
  if (!arm.token_ids && !reply.usage.prompt_tokens) {
    throw skipped("not_observable", "the engine does not count prompt tokens");
  }
  co_return arm.token_ids ? static_cast<int>(reply.ids.size()) : *reply.usage.prompt_tokens;
}

} // namespace assay::checks
