#include "checks/search/target.hpp"

#include "checks/search/scripting.hpp"
#include "generate/schemas.hpp"

namespace assay::checks {

namespace {

const std::array<std::optional<bool>, 3> k_think_switches{std::nullopt, true, false};

/// Where the mirror starts to repeat this shows how many tokens follow the user's message.
constexpr std::string_view k_ruler = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
constexpr int k_ruler_middle = 16;
constexpr int k_ruler_tokens = 4;
constexpr int k_timed_tokens = 48;

/// A longer end of the prompt leaves a script too little of the window.
constexpr int k_longest_prompt_end = 300;

CallSpec sample_call(const char* name) {
  return {name, Json::object({{"city", fmt::format("zq{}", name)}})};
}

class Calibration {
public:
  Calibration(Context& context, Target& target) : m_context(context), m_target(target) {}

  Task<bool> run() {
    co_await find_apis();
    if (m_target.tokens) {
      co_await find_raw_abilities();
    }
    if (has(m_target.apis, m_target.main_api())) {
      const Request question = opening(std::nullopt, false);
      grant(Ability::rendering, after_question((co_await ask(rendering(question))).text).has_value());
      grant(Ability::tools, m_target.arm.facts.takes_tools.value_or(false));
      if (m_target.tokens) {
        co_await learn_format();
        co_await find_chat_abilities();
      }
      co_await find_hidden_kinds();
    }
    co_return true;
  }

private:
  void grant(Ability ability, bool holds) {
    if (holds) {
      m_target.abilities.insert(ability);
    }
  }

  Task<Reply> ask(Request request) { return m_context.ask(m_target.arm.name, std::move(request)); }

  static Request rendering(Request chat) {
    chat.action = Action::render;
    return chat;
  }

  Task<std::string> prompt_of(Request chat) {
    const Reply reply = co_await ask(m_target.showing(std::move(chat)));
    co_return m_target.prompt_in(reply);
  }

  Request opening(std::optional<bool> think, bool has_tools) const {
    RequestSpec spec{.api = m_target.main_api(), .think = m_target.arm.facts.reasons ? think : std::nullopt};
    spec.other_tools.resize(has_tools ? 1 : 0, sample_call("first"));
    Request request = conversation_of(spec, 0).request;
    request.input.messages.back().content = padding(model::k_mirror_window) + k_sample_question;
    return request;
  }

  /// A route that errs is there all the same, and the search reports the error.
  Task<bool> find_apis() {
    const std::map<Api, const char*> surfaces{{Api::chat, "openai chat"},
                                              {Api::native_chat, "native chat"},
                                              {Api::raw, "native raw"},
                                              {Api::completions, "openai raw"}};
    for (const Api api : k_apis) {
      if (surfaces.contains(api) && !has(m_target.arm.facts.surfaces, surfaces.at(api))) {
        continue;
      }
      const RequestSpec spec{.api = api,
                             .user = m_target.tokens ? padding(2 * model::k_mirror_window) : "Hello"};
      const Reply reply = co_await ask(conversation_of(spec, 0).request);
      if (reply.outcome != Outcome::unsupported && !reply.declined()) {
        m_target.apis.push_back(api);
      }
    }
    co_return true;
  }

  Task<bool> find_raw_abilities() {
    const auto api = std::ranges::find_if(m_target.apis, is_raw);
    if (api == m_target.apis.end()) {
      co_return false;
    }
    const auto recital = [&](int topic) {
      Request request =
          conversation_of({.api = *api, .filler = model::k_mirror_window, .topic = topic}, -1).request;
      request.max_tokens = k_ruler_tokens;
      return request;
    };
    std::vector<Request> requests{recital(0), recital(0), recital(1), recital(0), recital(0), recital(0)};
    requests[4].top_logprobs = requests[5].top_logprobs = 1;
    requests[5].stream = true;
    requests[1].max_tokens = requests[3].max_tokens = k_timed_tokens;
    for (const Operation operation : {Operation::save_slot, Operation::unload}) {
      if (m_context.may_disrupt(m_target.arm.name)) {
        requests.push_back({.action = Action::operate, .arguments = {.operation = operation}});
      }
    }
    const Probe probe = Probe::in_turn(m_target.arm.name, requests);
    const std::vector<Reply> replies = (co_await m_context.observe(probe)).replies;
    const auto reuses = [&](std::size_t i) {
      return replies[i].usage.cached_tokens > model::k_mirror_window / 2;
    };
    m_target.prefill_time = std::min(replies[0].elapsed, replies[2].elapsed);
    m_target.decode_time = std::min(replies[1].elapsed, replies[3].elapsed);
    grant(Ability::mirror, replies[0].text == requests[0].input.prompt.substr(0, k_ruler_tokens));
    grant(Ability::reuse, reuses(1));
    grant(Ability::keeping_displaced_prompts, reuses(3) && m_target.arm.facts.slots == 1);
    grant(Ability::logprobs, !replies[4].steps.empty());
    grant(Ability::streamed_logprobs, !replies[5].steps.empty());
    grant(Ability::slot_operations, replies.size() > 6 && replies[6].ok());
    grant(Ability::unloading, replies.size() > 7 && replies[7].ok());
    co_return true;
  }

  /// An engine's tokenizer may differ a little from the count that assay makes, so the mirror measures it.
  Task<int> measure_end(Request question, int counted) {
    question.input.messages.back().content =
        std::string(k_ruler) +
        padding(model::k_mirror_window - counted - static_cast<int>(k_ruler.size()) + k_ruler_middle);
    question.max_tokens = k_ruler_tokens;
    const std::string said = (co_await ask(question)).output();
    const std::size_t at = std::ssize(said) == k_ruler_tokens ? k_ruler.find(said) : std::string::npos;
    grant(Ability::mirror, at != std::string::npos);
    co_return at == std::string::npos ? counted : counted + static_cast<int>(at) - k_ruler_middle;
  }

  Task<bool> learn_format() {
    const bool tools = m_target.can(Ability::tools);
    SamplePrompts samples;
    std::map<std::pair<std::optional<bool>, bool>, std::string> openings;
    for (const std::optional<bool> think : k_think_switches) {
      for (int has_tools = 0; has_tools <= (tools ? 1 : 0) && (!think || m_target.arm.facts.reasons);
           ++has_tools) {
        const std::string prompt = co_await prompt_of(opening(think, has_tools == 1));
        samples.openings.push_back(openings[{think, has_tools == 1}] = prompt);
      }
    }
    TurnSpec turn{.text = k_sample_text};
    samples.text = co_await prompt_of(m_target.sample_of(turn));
    turn = {.calls = std::vector(1, sample_call("first"))};
    if (tools) {
      samples.call = co_await prompt_of(m_target.sample_of(turn));
    }
    turn = {.reasoning = k_sample_reasoning,
            .text = tools ? "" : k_sample_text,
            .calls = tools ? turn.calls : std::vector<CallSpec>()};
    samples.reasoned_call = co_await prompt_of(m_target.sample_of(turn));
    m_target.format = TurnFormat(m_target.mirror, samples, m_target.arm.facts.reasons);
    grant(Ability::reasoning, m_target.format.has_reasoning());
    grant(Ability::calls, contains(m_target.format.body_in(samples.call).value_or(""), "zqfirst"));

    for (const auto& [key, prompt] : openings) {
      const auto end = after_question(prompt);
      if (end && m_target.tokens->count(*end) < k_longest_prompt_end && m_target.format.has_text()) {
        const int tokens = co_await measure_end(opening(key.first, key.second), m_target.tokens->count(*end));
        const ReasoningState state = m_target.format.state_after(prompt);
        const bool is_off = key.first == false && state == ReasoningState::free;
        m_target.prompt_ends[key] = {tokens, is_off ? ReasoningState::closed : state};
        m_target.template_tokens =
            std::max(m_target.template_tokens, m_target.tokens->count(prompt) - model::k_mirror_window);
      }
    }
    co_return true;
  }

  Task<bool> find_chat_abilities() {
    if (m_target.can(Ability::calls)) {
      TurnSpec turn{.text = k_sample_text, .calls = std::vector(1, sample_call("first"))};
      std::string body = m_target.format.body_in(co_await prompt_of(m_target.sample_of(turn))).value_or("");
      grant(Ability::text_beside_calls, contains(body, "zqfirst") &&
                                            body.find(k_sample_text) < body.find("zqfirst") &&
                                            !m_target.format.opens_reasoning(body));
      turn.text.clear();
      turn.calls.push_back(sample_call("second"));
      body = m_target.format.body_in(co_await prompt_of(m_target.sample_of(turn))).value_or("");
      grant(Ability::several_calls, contains(body, "zqfirst") && contains(body, "zqsecond"));

      Request choosing = opening(std::nullopt, true);
      choosing.constraints.tool_choice = "auto";
      grant(Ability::tool_choice, (co_await ask(choosing)).outcome != Outcome::unsupported);
    }
    Request request = opening(std::nullopt, false);
    const Json value = Json::object({{"a", 1}});
    request.constraints.schema = schema_forcing(value);
    grant(Ability::formats, (co_await ask(request)).outcome != Outcome::unsupported);
    const RequestSpec formatted{.api = m_target.main_api(),
                                .think = m_target.arm.facts.reasons ? std::optional(false) : std::nullopt,
                                .format = value};
    if (const auto scripted = script_request(m_target, formatted, 0, "")) {
      grant(Ability::bare_json, Json::parse((co_await ask(scripted->request)).text) == value);
    }

    request = opening(std::nullopt, false);
    request.max_tokens = model::k_mirror_window;
    const std::string said = (co_await ask(request)).output();
    grant(Ability::reading_back, contains(said, k_sample_question));
    co_return true;
  }

  /// What the template leaves out of these conversations is no fault of the engine's.
  Task<bool> find_hidden_kinds() {
    const bool tools = m_target.can(Ability::tools);
    std::vector<CallSpec> calls(tools ? 1 : 0, sample_call("first"));
    RequestSpec spec{.api = m_target.main_api(), .system = "a"};
    for (std::size_t sample = 0; sample < 6 && m_target.can(Ability::rendering); ++sample) {
      spec.think = m_target.arm.facts.reasons ? k_think_switches.at(sample % 3) : std::nullopt;
      spec.ends_with_results = tools && sample >= 3;
      // A template may refuse a turn that has both reasoning and text, or several calls.
      for (const TurnSpec& turn :
           {TurnSpec{.reasoning = "a", .calls = calls}, TurnSpec{.text = "a", .calls = calls},
            TurnSpec{.calls = tools ? std::vector{calls[0], sample_call("second")} : calls}}) {
        spec.history = {{.turn = {.reasoning = "a", .text = "a"}}, {.turn = turn}};
        const Conversation conversation = conversation_of(spec, 0);
        const std::string prompt = co_await prompt_of(conversation.request);
        for (const oracle::PromptPart& part : conversation.parts) {
          if (!prompt.empty() && part.kind != "user message" && !oracle::holds_part(prompt, part)) {
            m_target.hidden_kinds.insert(part.kind);
          }
        }
      }
    }
    co_return true;
  }

  Context& m_context;
  Target& m_target;
};

} // namespace

Request Target::showing(Request chat) const {
  const std::vector<Form> forms = chat.forms;
  chat = plain_form_of(std::move(chat), *this);
  if (can(Ability::rendering)) {
    chat.action = Action::render;
    std::ranges::copy_if(forms, std::back_inserter(chat.forms),
                         [](Form form) { return form == Form::text_parts || form == Form::split_parts; });
  } else {
    chat.max_tokens = model::k_mirror_window;
  }
  return chat;
}

std::string Target::prompt_in(const Reply& reply) const {
  return can(Ability::rendering) || !tokens ? reply.text : tokens->prompt_from(reply.output());
}

Request Target::sample_of(const TurnSpec& turn) const {
  const RequestSpec spec{
      .api = main_api(), .think = arm.facts.reasons ? std::optional(true) : std::nullopt, .turn = turn};
  Request request = conversation_of(spec, 0).request;
  std::vector<Message>& messages = request.input.messages;
  messages = {{"user", padding(model::k_mirror_window) + k_sample_question},
              {"assistant", turn.text, turn.reasoning}};
  for (const CallSpec& call : turn.calls) {
    messages[1].calls.push_back(
        {call.name, call.arguments.dump(), fmt::format("call{:05}", messages.size())});
    messages.push_back({.role = "tool", .content = k_sample_sequel, .result_of = messages[1].calls.back()});
  }
  if (turn.calls.empty()) {
    messages.push_back({"user", k_sample_sequel});
  }
  return request;
}

Task<Target> calibrate(Context& context, std::string arm) {
  context.activity = {"learning the routes and template of " + arm};
  Target target;
  const std::optional<Arm> twin = co_await describe_twin(context, arm, &target.why_no_mirror);
  if (twin) {
    target.arm = *twin;
  } else {
    target.arm = co_await describe(context, arm);
  }
  if (!target.arm.facts.mirror.is_null()) {
    target.mirror = from_json<model::Mirror>(target.arm.facts.mirror);
    target.tokens.emplace(target.mirror);
  }
  if (target.arm.facts.generates) {
    Calibration calibration(context, target);
    co_await calibration.run();
  }
  co_return target;
}

} // namespace assay::checks
