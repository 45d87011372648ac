#include "checks/common/trial.hpp"

#include "checks/common/refusals.hpp"
#include "generate/prose.hpp"

namespace assay::checks {

Finding passed(std::string summary, Json data) {
  return {.summary = std::move(summary), .data = std::move(data)};
}

Finding skipped(std::string reason, std::string summary) {
  return {.status = Status::skip, .reason = std::move(reason), .summary = std::move(summary)};
}

Finding unproven(std::string reason, std::string summary) {
  Finding finding = skipped(std::move(reason), std::move(summary));
  finding.replies_correct = true;
  return finding;
}

Finding failed(std::string reason, std::string expected, std::string seen, std::string cause,
               Confirmation confirmation) {
  return {.status = Status::fail,
          .reason = std::move(reason),
          .summary = fmt::format("expected {}; saw {}", expected, seen),
          .failure = {std::move(expected), std::move(seen), std::move(cause)},
          .confirmation = confirmation};
}

Task<std::vector<Reply>> Trial::observe(Probe probe) {
  Observation observation = co_await context.observe(probe);
  auto reply = observation.replies.begin();
  m_sent.emplace_back();
  for (const Wave& wave : probe.waves) {
    SentWave sent;
    for (const Request& request : wave.requests) {
      if (!reply->wire.path.empty()) {
        const bool hung_up = reply->outcome == Outcome::abandoned;
        sent.push_back({reply->wire.path, reply->wire.body, request.timing.delay,
                        hung_up ? std::optional(reply->elapsed) : std::nullopt});
      }
      ++reply;
    }
    if (!sent.empty()) {
      m_sent.back().push_back(std::move(sent));
    }
  }
  if (const auto dead = std::ranges::find_if(observation.replies, &Reply::died);
      dead != observation.replies.end()) {
    Finding finding =
        failed(std::string(name_of(dead->outcome)), "the engine to live", "that " + dead->trouble(),
               "The request reaches a path that aborts or deadlocks; the log may name it.");
    finding.failure.log = observation.log;
    finding.signature = {"died"};
    throw Finding(finding);
  }
  co_return std::move(observation.replies);
}

std::vector<SentWave> Trial::sent() const {
  std::vector<SentWave> waves;
  for (const std::vector<SentWave>& probe : m_sent) {
    waves.insert(waves.end(), probe.begin(), probe.end());
  }
  return waves;
}

void Trial::require_answer(const Reply& reply) {
  if (reply.outcome == Outcome::unsupported) {
    throw skipped("not_applicable", reply.trouble());
  }
  if (reply.declined()) {
    Finding finding = skipped("refused", "the engine refuses it: " + reply.trouble());
    finding.refused = true;
    throw Finding(finding);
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
      Finding finding = failed("refused", "an answer", replies[i].trouble(),
                               "The server refuses a valid request, or the route is missing.");
      finding.refused = true;
      throw Finding(finding);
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
    requests.push_back({.input = arm.prompt(fmt::format("{} {}", requests.size(), nonce(random, 1)))});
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
