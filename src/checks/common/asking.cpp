#include "checks/common/asking.hpp"

#include "checks/common/agreement.hpp"
#include "generate/prose.hpp"

namespace assay::checks {

namespace {

constexpr int k_tries = 6;
constexpr int k_shortest_recall = 24;

Task<std::optional<Prompt>> prompt_of_length(Context& context, const Arm& arm, int tokens,
                                             std::size_t index) {
  const bool chat = context.item().asking.chat.value_or(!arm.raw.works);
  for (int words = tokens, i = 0; i < k_tries; ++i) {
    stats::Random random = context.random(fmt::format("prompt {} of {} tokens", index, tokens));
    const std::string text = words < k_shortest_recall ? prose(random, words) : Recall(random, words).text();
    const Prompt prompt = chat ? chat_prompt(text) : Prompt{text};
    if (arm.is_program()) {
      co_return prompt;
    }
    const bool tokenizes = arm.token_ids && !chat;
    const Request request{.action = tokenizes ? Action::tokenize : Action::generate, .input = prompt};
    const Reply reply = co_await context.ask(arm.name, request);
    const int length = tokenizes ? static_cast<int>(reply.ids.size()) : reply.usage.prompt_tokens.value_or(0);
    if (length == tokens) {
      co_return prompt;
    }
    words = std::max(1, words + tokens - length);
    if (length == 0) {
      break;
    }
  }
  co_return std::nullopt;
}

bool overlap(const Reply& a, const Reply& b) {
  return !a.pieces.empty() && !b.pieces.empty() &&
         std::max(a.sent + a.pieces.front().at, b.sent + b.pieces.front().at) <
             std::min(a.sent + a.pieces.back().at, b.sent + b.pieces.back().at);
}

} // namespace

Task<std::optional<std::vector<Prompt>>> prompts_of_step(Context& context, const Arm& arm) {
  const Item& item = context.item();
  std::vector<Prompt> once = item.prompts;
  for (const int tokens : item.asking.prompt_lengths) {
    const auto prompt = co_await prompt_of_length(context, arm, tokens, once.size());
    if (!prompt) {
      co_return std::nullopt;
    }
    once.push_back(*prompt);
  }
  std::vector<Prompt> prompts;
  for (int i = 0; i < item.asking.repeat; ++i) {
    prompts.insert(prompts.end(), once.begin(), once.end());
  }
  co_return prompts;
}

Row no_exact_prompts(std::string_view id) {
  return {.id = std::string(id),
          .status = Status::skip,
          .reason = "not_observable",
          .summary = "no prompt of one of the step's lengths could be made: it does not fit the context, a "
                     "chat's template is longer, or the engine counts no tokens"};
}

Task<Replies> ask_in_waves(Context& context, std::string arm, std::vector<Request> requests) {
  const auto width = static_cast<std::size_t>(context.item().asking.concurrency);
  Replies replies;
  while (replies.all.size() < requests.size()) {
    context.activity = {"asking " + arm, replies.all.size(), requests.size()};
    Wave wave{arm};
    for (std::size_t i = replies.all.size(); i < requests.size() && wave.requests.size() < width; ++i) {
      wave.requests.push_back(requests[i]);
      wave.requests.back().stream |= width > 1;
    }
    const Probe probe{.waves = {wave}};
    const Observation observation = co_await context.observe(probe);
    for (auto reply = observation.replies.begin(); reply != observation.replies.end(); ++reply) {
      replies.overlapped |= std::any_of(observation.replies.begin(), reply,
                                        [&](const Reply& other) { return overlap(*reply, other); });
      replies.all.push_back(*reply);
    }
    replies.log = observation.log.empty() ? replies.log : observation.log;
  }
  co_return replies;
}

void deny_for_no_overlap(Row& row) {
  if (row.status == Status::pass) {
    row.status = Status::skip;
    row.reason = "no_overlap";
    row.headline.clear();
    row.summary = "the requests were to overlap, but the engine served them one at a time; " + row.summary;
  }
}

} // namespace assay::checks
