// Checks a plan's own requests, and what the plan expects of an arm's log.

#include "checks/common/asking.hpp"
#include "checks/common/expectations.hpp"

namespace assay::checks {

namespace {

constexpr const char* k_request = "request.reply";
constexpr const char* k_log = "log.lines";
constexpr int k_default_tokens = 128;

Row judge_reply(const RequestStep& step, std::optional<int> prompt_tokens, const Reply& reply) {
  if (reply.outcome == Outcome::unsupported) {
    return {.id = k_request,
            .status = Status::skip,
            .reason = "not_observable",
            .summary = "the arm cannot be asked this; a generator takes one message, and an image exactly if "
                       "its command has {image}"};
  }
  Examination result = reply.ok() ? examine(step.reply, reply.text) : Examination();
  result.expect(reply.ok(), {std::string(name_of(reply.outcome)), "an answer", reply.trouble()});
  if (reply.ok()) {
    result.expect(!trim(reply.text).empty() || step.reply.equals,
                  {"empty", "an answer", reply.reasoning.empty() ? "no text" : "only reasoning"});
    result.expect(!step.no_refusal || !is_refusal(reply.text),
                  {"refusal", "no refusal", in_quotes(reply.text, 160)});
    result.expect(!prompt_tokens || reply.usage.prompt_tokens == prompt_tokens,
                  {"prompt_tokens", fmt::format("{} prompt tokens", prompt_tokens.value_or(0)),
                   reply.usage.prompt_tokens ? std::to_string(*reply.usage.prompt_tokens) : "no count"});
  }
  const std::string count =
      reply.usage.prompt_tokens ? fmt::format(", {} prompt tokens", *reply.usage.prompt_tokens) : "";
  Row row =
      result.row(k_request, in_quotes(trim(reply.text)) + count,
                 "The tokenizer, the template or the arithmetic differs from when this was written down.");
  row.data.set("text", reply.text).set("prompt_tokens", reply.usage.prompt_tokens);
  if (row.failure && !reply.wire.path.empty()) {
    row.failure->waves = {{{reply.wire.path, reply.wire.body}}};
  } else if (row.failure) {
    row.failure->command = reply.process.command;
  }
  return row;
}

} // namespace

Task<Rows> check_request(Context& context) {
  const Item& item = context.item();
  const RequestStep& step = *item.request;
  Arm arm{.name = item.arm};
  if (!item.asking.prompt_lengths.empty()) {
    arm = co_await probe_capabilities(context, item.arm);
  }
  const auto prompts = co_await prompts_of_step(context, arm);
  if (!prompts) {
    co_return Rows{no_exact_prompts(k_request)};
  }
  std::vector<Request> requests;
  for (const Prompt& prompt : *prompts) {
    requests.push_back({.input = prompt,
                        .max_tokens = item.asking.max_tokens.value_or(k_default_tokens),
                        .top_logprobs = item.asking.top_logprobs.value_or(0),
                        .options = step.options});
  }
  const Replies replies = co_await ask_in_waves(context, item.arm, requests);
  const std::size_t distinct = requests.size() / item.asking.repeat;
  Rows rows;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const auto count =
        step.prompt_tokens.empty() ? std::nullopt : std::optional(step.prompt_tokens.at(i % distinct));
    Row& row = rows.emplace_back(judge_reply(step, count, replies.all[i]));
    row.case_name = requests.size() == 1 ? "" : fmt::format("prompt {}", i + 1);
    if (row.failure && replies.all[i].died()) {
      row.failure->log = replies.log;
    }
    if (item.asking.concurrency > 1 && !replies.overlapped) {
      deny_for_no_overlap(row);
    }
  }
  co_return rows;
}

Task<Rows> check_log(Context& context) {
  const Item& item = context.item();
  const Reply log = co_await context.ask(item.arm, {.action = Action::log});
  if (!log.ok() || trim(log.text).empty()) {
    co_return Rows{{.id = k_log,
                    .status = Status::skip,
                    .reason = "not_observable",
                    .summary = fmt::format("arm {}: {}", item.arm,
                                           log.ok() ? "it logged nothing during this step" : log.error)}};
  }
  Row row = examine(*item.log, log.text)
                .row(k_log, "", "The engine took another path than the step was meant to test.");
  if (row.failure) {
    row.failure->log = last_lines_of(log.text, 12);
  }
  doubt_if_cut(*item.log, log.truncated, row);
  co_return Rows{row};
}

} // namespace assay::checks
