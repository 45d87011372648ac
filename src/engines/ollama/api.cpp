// Requests use Ollama's native API, unless they ask for its OpenAI routes.

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "engines/common/flags.hpp"
#include "engines/common/wire.hpp"
#include "engines/identity/locate.hpp"
#include "engines/ollama/files.hpp"
#include "engines/ollama/launch.hpp"
#include "engines/ollama/mirror.hpp"
#include "engines/ollama/tensor_model.hpp"
#include "engines/openai/routes.hpp"

namespace assay::engine {

namespace {

const std::vector<std::string> k_options{
    "temperature",       "top_k",         "top_p", "min_p", "typical_p", "repeat_penalty", "presence_penalty",
    "frequency_penalty", "repeat_last_n", "seed",  "stop"};

const std::vector<std::string> k_options_on_openai_route{"temperature",       "top_p", "presence_penalty",
                                                         "frequency_penalty", "seed",  "stop"};

/// The versions that do not report their context default to this or less.
constexpr int k_old_default_context = 4096;

bool recognises(const Query& query) {
  return query("/api/version", {}).json["version"].is_string() && query("/api/tags", {}).json.has("models");
}

/// Reads the Modelfile's FROM line, which names the blob by the digest of its contents.
Weights weights_of(const std::string& model, const std::string& modelfile) {
  constexpr std::string_view from = "FROM ";
  constexpr std::string_view marker = "sha256-";
  for (const std::string& line : split(modelfile, '\n')) {
    if (line.starts_with(from) && contains(line, marker)) {
      return {.name = model,
              .sha256 = line.substr(line.rfind(marker) + marker.size()),
              .source = "engine",
              .path = line.substr(from.size()),
              .altered_by = contains(modelfile, "\nADAPTER ") ? "an ADAPTER" : ""};
    }
  }
  return {.name = model};
}

/// Returns the Modelfile's numeric parameters. Each line holds a name and a value.
Json numeric_parameters(const std::string& lines) {
  Json parameters = Json::object();
  for (const std::string& line : split(lines, '\n')) {
    const std::size_t space = std::min(line.find(' '), line.size());
    if (const Json value = Json::parse(line.substr(space)).value_or(Json()); value.number()) {
      parameters.set(line.substr(0, space), value);
    }
  }
  return parameters;
}

Facts describe(const Query& query, const ArmSpec& arm) {
  std::vector<std::string> names;
  for (const Json& model : query("/api/tags", {}).json["models"].items()) {
    names.push_back(model["name"].text());
  }
  const std::string model = choose_model(arm, names);
  const QueryResult shown = query("/api/show", Json::object({{"model", model}}));
  if (shown.status == 404) {
    throw UsageError("arm {}: Ollama has no model {}; it has {}", arm.name, in_quotes(model),
                     names.empty() ? "none" : printable(join(names, ", ")));
  }
  const Json info = shown.json["model_info"];
  const std::string architecture = info["general.architecture"].text();
  const std::string chat_template = shown.json["template"].text();
  const std::vector<Json> capabilities = shown.json["capabilities"].items();
  const Json parameters = numeric_parameters(shown.json["parameters"].text());
  const bool embeds = info.has(architecture + ".pooling_type");
  const auto asked_context = parameters.has("num_ctx") ? parameters["num_ctx"].count()
                                                       : launch_count(arm, {}, "OLLAMA_CONTEXT_LENGTH");
  Facts facts{.version = query("/api/version", {}).json["version"].text(),
              .model = model,
              .family = architecture,
              .weights = weights_of(model, shown.json["modelfile"].text()),
              .generates = !embeds,
              .may_embed = embeds,
              .takes_tools = has(capabilities, Json("tools")) || contains(chat_template, ".Tools"),
              .reasons = has(capabilities, Json("thinking")),
              .sees = has(capabilities, Json("vision")) || shown.json.has("projector_info"),
              // Its /v1/completions applies the chat template, so it is no raw route.
              .surfaces = {"native raw", "native chat", "openai chat"},
              .native_options = k_options,
              .openai_options = k_options_on_openai_route,
              .context_bound = asked_context.value_or(k_old_default_context),
              .trained_context = info[architecture + ".context_length"].count(),
              .slots = launch_count(arm, {}, "OLLAMA_NUM_PARALLEL"),
              .window = info[architecture + ".attention.sliding_window"].count(),
              .has_experts = info[architecture + ".expert_count"].count() > 1,
              .prompts_to_flush_cache = 1,
              .chat_template = chat_template,
              .asked_context = asked_context};
  const auto patch = info[architecture + ".vision.patch_size"].count();
  if (const auto merge = info[architecture + ".vision.spatial_merge_size"].count();
      patch && merge && std::max(*patch, *merge) < 1024) {
    facts.image_stride = *patch * *merge;
  }
  for (const auto& [name, value] : parameters.members()) {
    if (has(k_options, name) && name != "seed") {
      facts.asked_sampling.set(name, value);
    }
  }
  return facts;
}

/// Recent versions refuse any request that has this option.
void drop_refused_typical_p(const Query& query, Facts& facts) {
  const Json options = Json::object({{"num_predict", 1}, {"typical_p", 0.9}});
  const QueryResult answer = query("/api/generate", Json::object({{"model", facts.model},
                                                                  {"prompt", "Hello"},
                                                                  {"raw", true},
                                                                  {"stream", false},
                                                                  {"options", options}}));
  if (answer.status == 400 && contains(answer.text, "typical_p")) {
    std::erase(facts.native_options, "typical_p");
  }
}

/// The MLX runner counts all its memory as the GPU's wherever it runs, so its figures say nothing.
void add_reported_devices(const Json& loaded, Facts& facts) {
  if (loaded["details"]["format"].text() == "safetensors") {
    return;
  }
  if (loaded["size_vram"].integer() > 0) {
    facts.identity.devices.emplace_back("gpu");
  }
  if (loaded["size_vram"].integer() < loaded["size"].integer()) {
    facts.identity.devices.emplace_back("cpu");
  }
}

void describe_loaded(const Query& query, Facts& facts) {
  if (facts.generates) {
    drop_refused_typical_p(query, facts);
  }
  for (const Json& loaded : query("/api/ps", {}).json["models"].items()) {
    if (const std::string name = lower(loaded["name"].text());
        name == lower(facts.model) || name == lower(facts.model) + ":latest") {
      facts.context = loaded["context_length"].count();
      facts.weights.bytes = loaded["size"].integer();
      facts.weights.manifest = loaded["digest"].text();
      add_reported_devices(loaded, facts);
      ollama::keep_loaded(query, facts, loaded["expires_at"].text());
    }
  }
}

Json native_message(const Message& message) {
  if (!message.verbatim.is_null()) {
    return message.verbatim;
  }
  Json json = Json::object({{"role", message.role}, {"content", message.content}});
  if (!message.reasoning.empty()) {
    json.set("thinking", message.reasoning);
  }
  Json calls;
  for (const auto& [name, arguments, id] : message.calls) {
    const Json function = Json::object({{"name", name}, {"arguments", Json::parse(arguments)}});
    json.set("tool_calls", calls.push(Json::object({{"id", id}, {"function", function}})));
  }
  if (message.result_of) {
    json.set("tool_name", message.result_of->name).set("tool_call_id", message.result_of->id);
  }
  return json;
}

/// The route for raw prompts also takes a chat of one question, with or without a system message.
bool takes_chat_route(const Request& request) {
  return request.input.is_chat() && request.route != Route::templated;
}

WireRequest encode_generation(const Request& request, const Facts& facts, Json body) {
  const bool chat = takes_chat_route(request);
  if (request.route == Route::templated) {
    for (const Message& message : request.input.messages) {
      body.set(message.role == "system" ? "system" : "prompt", message.content);
    }
  } else if (chat) {
    std::vector<Json> messages;
    std::ranges::transform(request.input.messages, std::back_inserter(messages), native_message);
    Json images;
    for (const image::Picture& picture : request.input.images) {
      messages.back().set("images", images.push(base64(image::encode(picture).bytes)));
    }
    body.set("messages", messages);
  } else {
    body.set("prompt", request.input.prompt).set("raw", true);
  }
  if (request.top_logprobs > 0) {
    body.set("logprobs", true).set("top_logprobs", request.top_logprobs);
  }
  for (const auto& [name, value] : {std::pair("format", request.constraints.schema),
                                    {"tools", request.constraints.tools},
                                    {"think", request.options["think"]}}) {
    if (!value.is_null()) {
      body.set(name, value);
    }
  }
  body.set("stream", request.stream);
  Json options = sampling_options(request, facts.native_options).set("num_predict", request.max_tokens);
  // Only some forks take these, so they are not among the documented options.
  for (const char* name : {"image_min_tokens", "image_max_tokens"}) {
    if (request.options.has(name)) {
      options.set(name, request.options[name]);
    }
  }
  body.set("options", options);
  return {chat ? "/api/chat" : "/api/generate", body};
}

bool is_native(const Request& request) {
  return request.route == Route::native || request.route == Route::templated;
}

std::optional<WireRequest> encode(const Request& request, const Facts& facts) {
  if (!is_native(request)) {
    auto wire = request.constraints.tool_choice.is_null() ? encode_openai(request, facts) : std::nullopt;
    const Json think = request.options["think"];
    if (wire && facts.reasons && (think == Json(false) || think.is_string())) {
      const Json effort = think.is_string() ? think : Json("none");
      if (request.route == Route::openai) {
        wire->body.set("reasoning_effort", effort);
      } else if (request.route == Route::responses) {
        wire->body.set("reasoning", Json::object({{"effort", effort}}));
      }
    }
    return wire;
  }
  Json body = Json::object({{"model", facts.model}});
  if (request.action == Action::embed) {
    return WireRequest{"/api/embed", body.set("input", request.texts)};
  }
  if (request.arguments.operation == Operation::unload) {
    return WireRequest{"/api/generate", body.set("keep_alive", 0).set("stream", false)};
  }
  if (request.action == Action::tokenize) {
    // There is no such route, but a templated reply's context holds the prompt's ids and then its own.
    WireRequest wire = encode_generation(request, facts, body);
    wire.body.set("raw", false).set("template", "{{ .Prompt }}");
    return wire;
  }
  if (request.action == Action::render) {
    return encode_generation(request, facts, body.set("_debug_render_only", true));
  }
  if (request.action != Action::generate || !request.ids.empty() || !request.constraints.forced_ids.empty() ||
      !request.constraints.grammar.empty() || !request.constraints.tool_choice.is_null()) {
    return std::nullopt;
  }
  return encode_generation(request, facts, body);
}

/// A chat is not cut to the context, which on the mirror holds far less of it.
std::optional<WireRequest> render_whole(Protocol protocol, Json body) {
  if (!has(std::array{Protocol::chat, Protocol::ollama_chat, Protocol::ollama_generate}, protocol)) {
    return std::nullopt;
  }
  return WireRequest{std::string(name_of(protocol)),
                     body.set("_debug_render_only", true).set("stream", false).set("truncate", false)};
}

void read_ending(const Json& json, Reply& reply) {
  reply.finish = json["done_reason"].text();
  reply.usage.prompt_tokens = json["prompt_eval_count"].count();
  reply.usage.cached_tokens = json["prompt_eval_cached_count"].count();
  reply.usage.completion_tokens = json["eval_count"].count();
  reply.usage.engine_load = read_time(json["load_duration"], std::chrono::nanoseconds(1));
  reply.usage.engine_prefill = read_time(json["prompt_eval_duration"], std::chrono::nanoseconds(1));
  reply.usage.engine_decode = read_time(json["eval_duration"], std::chrono::nanoseconds(1));
  expect(reply, reply.usage.prompt_tokens.has_value(), "prompt_eval_count is not an integer");
}

void read_generation(const Request& request, const Event& event, Reply& reply) {
  const Json& json = event.json;
  const Json holder = takes_chat_route(request) ? json["message"] : json;
  const Json content = holder[takes_chat_route(request) ? "content" : "response"];
  expect(reply, content.is_string(), fmt::format("the reply's text is of type {}", content.type()));
  expect(reply, json["done"].type() == "boolean", "done is not a boolean");
  expect(reply, reply.finish.empty(), "an event follows the last");
  add_output(request, event, content.text(), holder["thinking"].text(), reply);
  std::ranges::transform(json["logprobs"].items(), std::back_inserter(reply.steps), read_step);
  for (const Json& call : holder["tool_calls"].items()) {
    const Json arguments = call["function"]["arguments"];
    expect(reply, !arguments.is_string(), "a tool call's arguments are a string, not an object");
    reply.tool_calls.push_back(
        {call["function"]["name"].text(), arguments.is_null() ? "{}" : arguments.dump(), call["id"].text()});
    reply.turn = request.stream ? Json() : holder;
  }
  if (json["done"].is_true()) {
    read_ending(json, reply);
  }
}

void decode(const Request& request, const std::vector<Event>& events, Reply& reply) {
  if (!is_native(request)) {
    decode_openai(request, events, reply);
    return;
  }
  for (const Event& event : events) {
    if (request.action == Action::embed) {
      std::ranges::transform(event.json["embeddings"].items(), std::back_inserter(reply.embeddings),
                             read_vector);
      reply.usage.prompt_tokens = event.json["prompt_eval_count"].count();
    } else if (request.action == Action::tokenize) {
      reply.ids = read_ids(event.json["context"]);
    } else if (request.action == Action::render) {
      reply.text = event.json["_debug_info"]["rendered_template"].text();
    } else if (request.action == Action::generate) {
      read_generation(request, event, reply);
    }
  }
}

/// Each request postpones the unloading of its model, so a new expiry time shows that one was served.
std::optional<Workload> workload(const Query& query, const Facts& /*facts*/) {
  const Json models = query("/api/ps", {}).json["models"];
  Workload now;
  for (const Json& model : models.items()) {
    now.request_markers.push_back(model["name"].text() + " " + model["expires_at"].text());
  }
  return models.is_array() ? std::optional(now) : std::nullopt;
}

bool refuses_port_flag(const ArmSpec& arm) {
  return ollama::is_in_command(arm) || arm.command.back() == "serve";
}

fs::path payload_folder(const Location& location) {
  Machine& machine = *location.machine;
  return ollama::payload_folder_of(
      location.engine().executable, location.engine().directory, machine.system() == "darwin",
      [&](const fs::path& candidate) { return machine.list(candidate).has_value(); });
}

/// Ollama's own runner follows a Gemma 4 file that denies its BOS, and leaves the BOS to the chat's renderer.
void apply_metadata(const Location& /*location*/, const model::Metadata& metadata, Facts& facts) {
  if (metadata.family == "gemma4" && !facts.identity.pinnable().contains("llama-server")) {
    facts.adds_bos.reset();
  }
}

} // namespace

extern const EngineKind k_ollama{.name = "ollama",
                                 .recognises = recognises,
                                 .describe = describe,
                                 .describe_loaded = describe_loaded,
                                 .encode = encode,
                                 .own_protocols = {Protocol::ollama_chat, Protocol::ollama_generate},
                                 .render_whole = render_whole,
                                 .decode = decode,
                                 .workload = workload,
                                 .port_variable = PortVariable{.name = "OLLAMA_HOST", .prefix = "127.0.0.1:"},
                                 .launch_variables = ollama::launch_variables,
                                 .refuses_port_flag = refuses_port_flag,
                                 .lacks_model = ollama::lacks_model,
                                 .finds_model_by_name = ollama::is_in_command,
                                 .load_mirror = ollama::load_mirror,
                                 .program_words = {"ollama"},
                                 .setting_prefix = "OLLAMA_",
                                 .payload_folder = payload_folder,
                                 .apply_metadata = apply_metadata,
                                 .find_model = ollama::find_model,
                                 .find_loaded_weights = ollama::find_tensor_model};

} // namespace assay::engine
