// Ollama's native API, and its OpenAI routes where a request asks for them.

#include "engine/dialects/openai.hpp"
#include "engine/wire.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace assay::engine {

namespace {

const std::vector<std::string> k_options{
    "temperature",       "top_k",         "top_p", "min_p", "repeat_penalty", "presence_penalty",
    "frequency_penalty", "repeat_last_n", "seed",  "stop"};

const std::vector<std::string> k_options_on_openai_route{"temperature",       "top_p", "presence_penalty",
                                                         "frequency_penalty", "seed",  "stop"};

bool recognises(const Inquire& inquire) {
  return inquire("/api/version", {}).json["version"].is_string() &&
         inquire("/api/tags", {}).json.has("models");
}

/// Ollama names a blob by the digest of its contents.
std::string weights_digest(const std::string& modelfile) {
  constexpr std::string_view marker = "sha256-";
  const std::size_t at = modelfile.find(marker, modelfile.find("\nFROM "));
  return at == std::string::npos ? "" : modelfile.substr(at + marker.size(), 64);
}

Facts describe(const Inquire& inquire, const ArmSpec& arm) {
  std::vector<std::string> names;
  for (const Json& model : inquire("/api/tags", {}).json["models"].items()) {
    names.push_back(model["name"].text());
  }
  const std::string model = choose_model(arm, names);
  const Answer shown = inquire("/api/show", Json::object({{"model", model}}));
  if (shown.status == 404) {
    throw UsageError("arm {}: Ollama has no model {}; it has {}", arm.name, in_quotes(model),
                     names.empty() ? "none" : printable(join(names, ", ")));
  }
  const Json info = shown.json["model_info"];
  const std::string architecture = info["general.architecture"].text();
  const std::string digest = weights_digest(shown.json["modelfile"].text());
  return {.version = inquire("/api/version", {}).json["version"].text(),
          .model = model,
          .weights = {.name = model, .sha256 = digest, .source = digest.empty() ? "" : "engine"},
          .generates = !info.has(architecture + ".pooling_type"),
          .has_native_route = true,
          .slots = launch_count(arm, {}, "OLLAMA_NUM_PARALLEL"),
          .window = info[architecture + ".attention.sliding_window"].count(),
          .chat_template = shown.json["template"].text(),
          .native_options = k_options,
          .openai_options = k_options_on_openai_route};
}

void describe_loaded(const Inquire& inquire, Facts& facts) {
  for (const Json& loaded : inquire("/api/ps", {}).json["models"].items()) {
    if (const std::string name = lower(loaded["name"].text());
        name == lower(facts.model) || name == lower(facts.model) + ":latest") {
      facts.context = loaded["context_length"].count();
      facts.weights.bytes = loaded["size"].integer();
    }
  }
}

WireRequest encode_generation(const Request& request, Json body) {
  const bool chat = request.input.is_chat();
  if (chat) {
    body.set("messages", to_json(request.input.messages));
  } else {
    body.set("prompt", request.input.prompt).set("raw", true);
  }
  if (request.top_logprobs > 0) {
    body.set("logprobs", true).set("top_logprobs", request.top_logprobs);
  }
  for (const auto& [name, value] :
       {std::pair("format", request.schema), {"tools", request.tools}, {"think", request.options["think"]}}) {
    if (!value.is_null()) {
      body.set(name, value);
    }
  }
  body.set("stream", request.stream);
  body.set("options", sampling_options(request, k_options).set("num_predict", request.max_tokens));
  return {chat ? "/api/chat" : "/api/generate", body};
}

std::optional<WireRequest> encode(const Request& request, const Facts& facts) {
  if (request.route == Route::openai) {
    return encode_openai(request, facts);
  }
  Json body = Json::object({{"model", facts.model}});
  if (request.action == Action::embed) {
    return WireRequest{"/api/embed", body.set("input", request.texts)};
  }
  if (request.action == Action::render) {
    return encode_generation(request, body.set("_debug_render_only", true));
  }
  if (request.action != Action::generate || !request.ids.empty() || !request.forced_ids.empty() ||
      !request.grammar.empty() || !request.tool_choice.is_null()) {
    return std::nullopt;
  }
  return encode_generation(request, body);
}

void read_ending(const Json& json, Reply& reply) {
  reply.finish = json["done_reason"].text();
  reply.prompt_tokens = json["prompt_eval_count"].count();
  reply.completion_tokens = json["eval_count"].count();
  reply.engine_prefill = read_time(json["prompt_eval_duration"], std::chrono::nanoseconds(1));
  reply.engine_decode = read_time(json["eval_duration"], std::chrono::nanoseconds(1));
  expect(reply, reply.prompt_tokens.has_value(), "prompt_eval_count is not an integer");
}

void read_generation(const Request& request, const Event& event, Reply& reply) {
  const Json& json = event.json;
  const Json holder = request.input.is_chat() ? json["message"] : json;
  const Json content = holder[request.input.is_chat() ? "content" : "response"];
  expect(reply, content.is_string(), fmt::format("the reply's text is of type {}", content.type()));
  expect(reply, json["done"].type() == "boolean", "done is not a boolean");
  expect(reply, reply.finish.empty(), "an event follows the last");
  add_output(request, event, content.text(), holder["thinking"].text(), reply);
  std::ranges::transform(json["logprobs"].items(), std::back_inserter(reply.steps), read_step);
  for (const Json& call : holder["tool_calls"].items()) {
    const Json arguments = call["function"]["arguments"];
    expect(reply, !arguments.is_string(), "a tool call's arguments are a string, not an object");
    reply.tool_calls.push_back(
        {call["function"]["name"].text(), arguments.is_null() ? "{}" : arguments.dump()});
  }
  if (json["done"].is_true()) {
    read_ending(json, reply);
  }
}

void decode(const Request& request, const std::vector<Event>& events, Reply& reply) {
  if (request.route == Route::openai) {
    decode_openai(request, events, reply);
    return;
  }
  for (const Event& event : events) {
    if (request.action == Action::embed) {
      std::ranges::transform(event.json["embeddings"].items(), std::back_inserter(reply.embeddings),
                             read_vector);
      reply.prompt_tokens = event.json["prompt_eval_count"].count();
    } else if (request.action == Action::render) {
      reply.text = event.json["_debug_info"]["rendered_template"].text();
    } else {
      read_generation(request, event, reply);
    }
  }
}

} // namespace

extern const Dialect k_ollama{"ollama", recognises, describe, describe_loaded, encode, decode};

} // namespace assay::engine
