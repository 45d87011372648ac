#include "checks/common/capabilities.hpp"

#include "checks/check.hpp"
#include <algorithm>

namespace assay::checks {

namespace {

constexpr const char* k_text = "Once upon a time, in a town by the sea,";
constexpr int k_tokens = 6;

/// OpenAI's completions route allows no more than this.
constexpr int k_few_logprobs = 5;

/// Speculation, for one, leaves the lists empty or all zero.
bool has_usable_logprobs(const Reply& reply) {
  const auto usable = [](const Step& step) {
    return step.top.size() >= 2 && step.top.front().logprob <= 0.1 && step.top.back().logprob < -0.5;
  };
  return !reply.steps.empty() &&
         3 * std::ranges::count_if(reply.steps, usable) >= 2 * std::ssize(reply.steps);
}

Task<Mode> try_mode(Context& context, Arm& arm, const Prompt& prompt) {
  for (const int top : {arm.facts.max_top_logprobs, k_few_logprobs, 0}) {
    const Request request{.input = prompt, .max_tokens = k_tokens, .top_logprobs = top};
    const Reply reply = co_await context.ask(arm.name, request);
    if (reply.ok()) {
      if (!arm.raw.works) {
        arm.first_request = request;
        arm.first_reply = reply;
      }
      const Seconds per_token = reply.elapsed / k_tokens;
      arm.per_token = arm.per_token > Seconds() ? std::min(arm.per_token, per_token) : per_token;
      arm.cache_counts = arm.cache_counts || reply.usage.cached_tokens.has_value();
      arm.reasoned = arm.reasoned || !reply.reasoning.empty();
      co_return Mode{true, has_usable_logprobs(reply) ? top : 0, reply.steps.empty() ? 0 : top};
    }
    if (reply.died()) {
      break;
    }
  }
  co_return Mode();
}

/// A server may ignore an image that it cannot use, so answering is not enough.
Task<bool> counts_an_image(Context& context, const std::string& arm) {
  Request request{.input = chat_prompt("Describe this.")};
  const Reply without = co_await context.ask(arm, request);
  request.input.images = {{.width = 224, .height = 224}};
  const Reply with = co_await context.ask(arm, request);
  co_return with.ok() &&
      without.usage.prompt_tokens&& with.usage.prompt_tokens > *without.usage.prompt_tokens + 4;
}

Task<Arm> try_token_ids(Context& context, Arm arm) {
  const Request tokenize{.action = Action::tokenize, .input = {k_text}};
  const std::vector<int> ids = (co_await context.ask(arm.name, tokenize)).ids;
  if (ids.size() < 3) {
    co_return arm;
  }
  Request request{.ids = ids, .top_logprobs = arm.raw.top_logprobs};
  const Reply unforced = co_await context.ask(arm.name, request);
  arm.token_ids = unforced.ok() && unforced.usage.prompt_tokens == std::ssize(ids);
  // Forcing takes a grammar of token ids, which a build that does not know them may crash on.
  if (arm.token_ids && has_usable_logprobs(unforced) && context.may_disrupt(arm.name)) {
    request.constraints.forced_ids = {ids[2], ids[1]};
    request.max_tokens = 2;
    const Reply forced = co_await context.ask(arm.name, request);
    arm.forcing = forced.ids == request.constraints.forced_ids && has_usable_logprobs(forced) &&
                  std::abs(forced.steps[0].top.at(0).logprob - unforced.steps[0].top.at(0).logprob) < 0.3;
  }
  co_return arm;
}

} // namespace

Prompt Arm::prompt(std::string text) const {
  return raw.works ? Prompt{std::move(text)} : chat_prompt(std::move(text));
}

Task<Arm> describe(Context& context, std::string name) {
  const Context::Sharing sharing(context);
  const Probe probe = Probe::in_turn(name, {{.action = Action::describe}});
  const Observation first = co_await context.observe(probe);
  Arm arm{.name = name,
          .facts = first.replies.at(0).inspection.facts.value_or(Facts()),
          .load_time = first.launching,
          .footprint = first.replies[0].inspection.footprint};
  arm.raw.works = arm.chat.works = arm.facts.engine == k_generator_engine;
  arm.sees = arm.facts.sees.value_or(false);
  if (!arm.facts.mirror.is_null() && policy_of(context.check()).on_mirror == OnMirror::left_out) {
    throw Unanswered{Unanswered::Why::needs_weights, name,
                     "it needs a real model, and the arm runs the mirror"};
  }
  co_return arm;
}

Task<std::optional<Arm>> describe_twin(Context& context, std::string name, std::string* reason) {
  const ArmSpec& spec = context.plan().arm(name);
  std::string why = spec.launched() ? "--mirror is none" : "assay does not launch it";
  if (spec.mirror == MirrorUse::twin || !spec.recording.empty()) {
    try {
      Arm twin = co_await describe(context, name + std::string(k_twin_suffix));
      if (!twin.facts.mirror.is_null() && twin.facts.generates) {
        co_return twin;
      }
      why = "its command did not load the mirror to generate";
    } catch (const Unanswered& unanswered) {
      if (unanswered.why == Unanswered::Why::budget) {
        throw;
      }
      why = unanswered.message;
    }
  }
  if (reason != nullptr) {
    *reason = why;
  }
  co_return std::nullopt;
}

Task<std::string> arm_in_use(Context& context, std::string name) {
  if (context.plan().arm(name).mirror != MirrorUse::twin || !asks_only_the_mirror(context.item())) {
    co_return name;
  }
  const std::optional<Arm> twin = co_await describe_twin(context, name);
  co_return twin ? twin->name : name;
}

Task<Arm> probe_capabilities(Context& context, std::string name) {
  const Context::Sharing sharing(context);
  Arm arm = co_await describe(context, name);
  if (!arm.facts.generates || arm.is_program()) {
    co_return arm;
  }
  const Prompt question = chat_prompt("Tell me a story.");
  arm.raw = co_await try_mode(context, arm, Prompt{k_text});
  arm.chat = co_await try_mode(context, arm, question);
  const Request render{.action = Action::render, .input = question};
  arm.renders = !(co_await context.ask(name, render)).text.empty();
  if (!arm.facts.sees && arm.chat.works) {
    arm.sees = co_await counts_an_image(context, name);
  }
  co_return co_await try_token_ids(context, std::move(arm));
}

Task<Arm> probe_vision(Context& context, std::string name) {
  Arm arm = co_await describe(context, name);
  if (!arm.facts.sees) {
    arm = co_await probe_capabilities(context, name);
  }
  co_return arm;
}

} // namespace assay::checks
