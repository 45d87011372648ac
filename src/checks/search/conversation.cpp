#include "checks/search/conversation.hpp"

#include "generate/episodes/text.hpp"
#include "generate/episodes/values.hpp"
#include "generate/schemas.hpp"

namespace assay::checks {

namespace {

/// `ToolChoice::other` names this tool.
constexpr const char* k_uncalled_tool = "ping";

Route route_of(Api api) {
  return std::array{Route::openai,    Route::messages, Route::responses, Route::native,
                    Route::templated, Route::native,   Route::openai}
      .at(static_cast<std::size_t>(api));
}

class ConversationBuilder {
public:
  ConversationBuilder(const RequestSpec& spec, std::string filler)
      : m_spec(spec), m_filler(std::move(filler)) {}

  Conversation build() {
    if (!m_spec.system.empty()) {
      messages().push_back({"system", tagged("system message", m_spec.system, false)});
    }
    for (const RoundSpec& round : m_spec.history) {
      add_user(round.user);
      add_turn(round.turn, m_spec.ends_with_results && &round == &m_spec.history.back());
    }
    if (!m_spec.ends_with_results) {
      add_user(m_spec.user);
    }
    if (!m_spec.unoffered) {
      add_tools();
    }
    return std::move(m_result);
  }

private:
  std::vector<Message>& messages() { return m_result.request.input.messages; }

  /// Opens the text with a word that nothing else has, and notes that it should reach the model.
  std::string tagged(const std::string& kind, const std::string& text, bool is_ordered = true) {
    const std::string tag = fmt::format("zq{}k", ++m_tags);
    const std::string whole = text.empty() ? tag : tag + " " + text;
    // An engine may put something between the parts of a text, and the first part may end with the tag.
    m_result.parts.push_back({kind, has(m_spec.forms, Form::split_parts) ? text : whole, tag, is_ordered});
    return whole;
  }

  void add_user(const std::string& text) {
    messages().push_back({"user", std::exchange(m_filler, {}) + tagged("user message", text)});
  }

  void add_values(const std::string& kind, const Json& value) {
    if (value.is_string() || value.number()) {
      m_result.parts.push_back({kind, value});
    }
    std::ranges::for_each(value.items(), [&](const Json& item) { add_values(kind, item); });
    std::ranges::for_each(value.members(),
                          [&](const Json::Member& member) { add_values(kind, member.second); });
  }

  /// Templates treat the turn that an agent is still in differently from earlier ones.
  void add_turn(const TurnSpec& turn, bool is_current) {
    const std::string when = is_current ? "current " : "past ";
    const char* beside = turn.calls.empty() ? "" : " beside calls";
    Message own{"assistant"};
    if (!turn.reasoning.empty()) {
      // Templates keep the reasoning of earlier turns by rules of their own.
      own.reasoning = is_current ? tagged("current reasoning", turn.reasoning, false) : turn.reasoning;
    }
    if (!turn.text.empty() || turn.calls.empty()) {
      own.content = tagged(when + "text" + beside, turn.text, turn.calls.empty());
    }
    std::vector<Message> results;
    for (const auto& [name, arguments, result] : turn.calls) {
      // Mistral's templates demand ids of nine letters and digits.
      own.calls.push_back({name, arguments.dump(), fmt::format("call{:05}", ++m_calls)});
      add_values(own.calls.size() == 1 ? "argument" : "argument of a later call", arguments);
      results.push_back({.role = "tool", .content = tagged("result", result), .result_of = own.calls.back()});
    }
    messages().push_back(own);
    messages().insert(messages().end(), results.begin(), results.end());
    if (!results.empty() && !is_current) {
      messages().push_back({"assistant", tagged("past text", "")});
    }
  }

  void add_tools() {
    std::vector<CallSpec> examples = m_spec.other_tools;
    examples.insert(examples.begin(), m_spec.turn.calls.begin(), m_spec.turn.calls.end());
    for (const RoundSpec& round : m_spec.history) {
      examples.insert(examples.end(), round.turn.calls.begin(), round.turn.calls.end());
    }
    if (m_spec.choice == ToolChoice::other) {
      examples.push_back({k_uncalled_tool, Json::object()});
    }
    std::map<std::string, Json> tools; // A called tool is thus not always the first.
    for (const auto& [name, arguments, result] : examples) {
      if (!tools.contains(name)) {
        tools[name] = tool_schema(name, tagged("tool's description", "", false).c_str(),
                                  described(schema_for(arguments, m_spec.styles)));
      }
    }
    Constraints& constraints = m_result.request.constraints;
    std::ranges::for_each(tools, [&](const auto& tool) { constraints.tools.push(tool.second); });
    if (m_spec.choice == ToolChoice::named || m_spec.choice == ToolChoice::other) {
      const std::string name =
          m_spec.choice == ToolChoice::other ? k_uncalled_tool : m_spec.turn.calls.at(0).name;
      constraints.tool_choice =
          Json::object({{"type", "function"}, {"function", Json::object({{"name", name}})}});
    } else if (m_spec.choice != ToolChoice::unset) {
      constraints.tool_choice = name_of(m_spec.choice);
    }
  }

  Json described(Json schema) {
    Json properties = Json::object();
    for (auto [name, property] : schema["properties"].members()) {
      // Some templates take a parameter called "type" or "required" for a keyword.
      if (!is_reserved_key(name)) {
        m_result.parts.push_back({"parameter", name});
        property.set("description", tagged("parameter", "", false));
      }
      properties.set(name, property);
    }
    return schema.set("properties", properties);
  }

  const RequestSpec& m_spec;
  std::string m_filler;
  Conversation m_result;
  int m_tags = 0;
  int m_calls = 0;
};

} // namespace

std::string padding(int bytes) {
  static const std::string words = filler_text({0, "padding"}, 2 * model::k_mirror_window);
  std::string text = words.substr(0, static_cast<std::size_t>(bytes));
  if (text.ends_with(' ')) {
    text.back() = 's';
  }
  return text;
}

Conversation conversation_of(const RequestSpec& spec, int episode) {
  const std::string filler =
      filler_text({static_cast<std::uint32_t>(episode), fmt::format("topic {}", spec.topic)}, spec.filler);
  Conversation conversation = is_raw(spec.api) ? Conversation{{.input = {filler + spec.user}}}
                                               : ConversationBuilder(spec, filler).build();
  Request& request = conversation.request;
  request.route = route_of(spec.api);
  request.stream = spec.stream;
  request.forms = spec.forms;
  request.slot = spec.slot;
  request.top_logprobs = spec.logprobs;
  request.options = spec.options;
  if (spec.think) {
    request.options.set("think", spec.think);
  }
  if (spec.turn.calls.size() > 1 && !spec.unoffered) {
    request.options.set("parallel_tool_calls", true);
  }
  if (spec.delay_ms > 0) {
    request.timing.delay = std::chrono::milliseconds(spec.delay_ms);
  }
  if (spec.cancel_after > 0) {
    request.timing.hang_up_after_events = spec.cancel_after;
  }
  return conversation;
}

Request plain_form_of(Request request, const Target& target) {
  request.route = route_of(target.main_api());
  request.forms.clear();
  request.stream = false;
  request.top_logprobs = 0;
  request.timing = {};
  std::ranges::for_each(request.input.messages, [](Message& message) { message.verbatim = {}; });
  return request;
}

} // namespace assay::checks
