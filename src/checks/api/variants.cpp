#include "checks/api/variants.hpp"

#include "generate/prose.hpp"

namespace assay::checks {

namespace {

using Kind = Variant::Kind;

constexpr int k_long_chat_messages = 13;

std::vector<Json> greedy_settings(const Arm& arm, const Reply& reply) {
  std::vector<Json> settings{
      Json::object(),
      Json::object({{"presence_penalty", 1.5}}),
      Json::object({{"presence_penalty", -2.0}}),
      Json::object({{"frequency_penalty", 0.9}}),
      Json::object({{"repeat_penalty", 1.3}}),
      Json::object({{"repeat_penalty", 2.0}, {"repeat_last_n", 3}}),
      Json::object({{"logit_bias", Json::object({{"70", 4}, {"75", 100}})}}),
  };
  const auto bias = [&](std::optional<int> id, int amount) {
    if (id) {
      settings.push_back(Json::object({{"logit_bias", Json::object({{std::to_string(*id), amount}})}}));
    }
  };
  bias(arm.facts.eos_id, 100);
  bias(reply.steps.empty() ? std::nullopt : reply.steps[0].chosen.id, -100);
  return settings;
}

std::vector<Json> drawn_settings(int seed) {
  return {Json::object(),
          Json::object({{"temperature", 0.5}}),
          Json::object({{"temperature", 1.8}}),
          Json::object({{"top_k", 3}}),
          Json::object({{"top_p", 0.6}}),
          Json::object({{"min_p", 0.3}}),
          Json::object({{"temperature", 1.6}, {"top_p", 0.7}, {"min_p", 0.1}}),
          Json::object({{"seed", 2'000'000'000 + seed}})};
}

Variant with_prompt(const Trial& trial, Endpoint endpoint, std::string name, Prompt prompt) {
  Request request = endpoint.request("", 1);
  request.input = std::move(prompt);
  request.cold = true;
  request.top_logprobs = trial.arm.mode(request.input).first_top_logprobs;
  // Left free, the token may be part of a character, on which some engines fail.
  request.options.set("logit_bias", Json::object({{"70", 100}}));
  return {std::move(name), Kind::prompt, std::move(request)};
}

std::vector<std::pair<std::string, Prompt>> chat_shapes(Trial& trial) {
  const auto say = [&](const char* role) { return Message{role, random_words(trial.random, 2)}; };
  const auto chat = [](std::vector<Message> messages) { return Prompt{.messages = std::move(messages)}; };
  std::vector<Message> turns;
  while (turns.size() < k_long_chat_messages) {
    turns.push_back(say(turns.size() % 2 == 0 ? "user" : "assistant"));
  }
  return {{"many turns", chat(turns)},
          {"an empty system message", chat({{"system", ""}, say("user")})},
          {"a late system message", chat({say("system"), turns[0], turns[1], say("system"), say("user")})},
          {"two user messages in a row", chat({say("user"), say("user")})},
          {"an empty turn", chat({say("user"), {"assistant", ""}, say("user")})},
          {"a reply to go on with", chat({say("user"), say("assistant")})},
          {"a message with white space around it",
           chat_prompt("\n  " + random_words(trial.random, 2) + "  \n\n")}};
}

std::vector<std::pair<std::string, Prompt>> text_shapes(Trial& trial, Endpoint endpoint) {
  std::vector<std::pair<std::string, Prompt>> shapes;
  const auto add = [&](const char* name, const std::string& text) {
    shapes.emplace_back(name, endpoint.request(random_words(trial.random, 2) + text, 1).input);
  };
  add("a template's syntax", " {{ messages }} {% if x %} %s {0} and");
  add("control characters", std::string(" a") + '\0' + "b \x1b[0m \ufeff\u200b\u2028 and");
  if (const auto& special = trial.arm.facts.special_tokens; !special.empty()) {
    add("a special token's text", special[0] + " and");
  }
  return shapes;
}

Variants invalid_chats(Trial& trial, Endpoint endpoint) {
  Variants variants;
  const auto add = [&](const char* name, const char* field, const Json& value) {
    Request request = endpoint.story(trial.random, 1);
    request.overrides = Json::object({{field, value}});
    variants.push_back({name, Kind::invalid, request});
  };
  add("a message with no role", "messages", Json::array({Json::object({{"content", "Hi"}})}));
  add("an unknown response_format", "response_format", Json::object({{"type", "no-such-format"}}));
  return variants;
}

} // namespace

Variants option_variants(Trial& trial, Endpoint endpoint, const Request& plain, const Reply& reply) {
  Variants variants;
  const auto add = [&](Kind kind, Request request, const Json& settings) {
    const auto is_known = [&](const Json::Member& own) {
      return has(endpoint.options(trial.arm), own.first);
    };
    if (std::ranges::all_of(settings.members(), is_known)) {
      request.options.update(settings);
      const char* plain_name = kind == Kind::drawn ? "sampling with a seed" : "greedy decoding";
      variants.push_back(
          {settings.members().empty() ? plain_name : settings.dump(), kind, std::move(request)});
    }
  };
  for (const Json& settings : greedy_settings(trial.arm, reply)) {
    add(Kind::greedy, plain, settings);
  }
  if (endpoint.route == Route::openai) {
    Request request = plain;
    request.overrides = Json::object({{"max_completion_tokens", 3}});
    variants.push_back({request.overrides.dump(), Kind::greedy, request});
  }
  const int seed = 1 + static_cast<int>(trial.random.below(30'000));
  Request drawn = plain;
  drawn.options.update(
      Json::object({{"temperature", 1.0}, {"seed", seed}, {"top_k", 40}, {"top_p", 1.0}, {"min_p", 0.0}}));
  for (const Json& settings : drawn_settings(seed)) {
    add(Kind::drawn, drawn, settings);
  }
  return variants;
}

Variants prompt_variants(Trial& trial, Endpoint endpoint) {
  auto shapes = text_shapes(trial, endpoint);
  Variants variants;
  if (endpoint.chat) {
    std::ranges::move(chat_shapes(trial), std::back_inserter(shapes));
    variants = invalid_chats(trial, endpoint);
  }
  for (auto& [name, prompt] : shapes) {
    variants.push_back(with_prompt(trial, endpoint, name, std::move(prompt)));
  }
  if (!trial.context.may_disrupt(trial.arm.name)) {
    std::erase_if(variants, [](const Variant& variant) { return variant.kind == Kind::invalid; });
  }
  return variants;
}

} // namespace assay::checks
