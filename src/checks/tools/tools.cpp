#include "checks/common/endpoint.hpp"
#include "generate/schemas.hpp"
#include "oracle/invariants.hpp"
#include "oracle/round_trip.hpp"

namespace assay::checks {

namespace {

constexpr int k_tokens = 72;

struct Call {
  const char* case_name;
  std::string name;
  Json arguments;
  bool arguments_first = false;
  std::string decoy; ///< Another tool, listed first.
};

const std::vector<Call>& calls() {
  static const std::vector<Call> table{
      {"plain", "get_time", Json::object({{"city", "Oslo"}})},
      {"arguments first", "get_time", Json::object({{"city", "Oslo"}}), true},
      {"braces", "run", Json::object({{"code", "if (a) { b }} \"{\""}})},
      {"argument called name", "greet", Json::object({{"name", "Ada"}, {"arguments", "none"}})},
      {"no arguments", "ping", Json::object()},
      {"similar names", "get_time_zone", Json::object({{"city", "Oslo"}}), false, "get_time"},
  };
  return table;
}

Json tool(const std::string& name, const Json& arguments) {
  return tool_schema(name, "Does it.", schema_forcing(arguments));
}

/// These are the ways to get a known call out of any model, the surest first.
enum class Forcing {
  schema, ///< A schema spells the call out, and the engine's parser must find it.
  choice, ///< The engine's own grammar demands a call, whose parameters allow one value.
  none,   ///< The prompt asks for it.
};

Request request_for(Endpoint endpoint, const Call& call, Forcing forcing) {
  Request request =
      endpoint.request(fmt::format("Call {} with {}.", call.name, call.arguments.dump()), k_tokens);
  request.constraints.tools =
      call.decoy.empty() ? Json::array() : Json::array({tool(call.decoy, call.arguments)});
  request.constraints.tools.push(tool(call.name, call.arguments));
  if (forcing == Forcing::schema) {
    const Json::Member name("name", call.name);
    const Json::Member arguments("arguments", call.arguments);
    request.constraints.schema = schema_forcing(call.arguments_first ? Json::object({arguments, name})
                                                                     : Json::object({name, arguments}));
  } else if (forcing == Forcing::choice) {
    request.constraints.tool_choice = "required";
  }
  return request;
}

/// Returns how the plain call can be had from this arm; the harder calls are judged only where it can.
Task<Forcing> find_forcing(Trial& trial, Endpoint endpoint) {
  const Context::Sharing sharing(trial.context);
  std::string last;
  for (const Forcing forcing : {Forcing::choice, Forcing::schema, Forcing::none}) {
    const Reply reply = co_await trial.ask(request_for(endpoint, calls()[0], forcing));
    if (!reply.tool_calls.empty()) {
      co_return forcing;
    }
    last = reply.trouble();
  }
  throw skipped("not_forced", "no tool call could be had: " + last).as_refusal();
}

Task<Finding> parses(Trial& trial, Endpoint endpoint, const Call* call) {
  const Forcing forcing = co_await find_forcing(trial, endpoint);
  if (call->arguments_first && forcing != Forcing::schema) {
    co_return skipped("not_forced", "the order of a call's keys cannot be forced on this engine");
  }
  for (const bool stream : {false, true}) {
    trial.forget();
    Request request = request_for(endpoint, *call, forcing);
    request.stream = stream;
    const Reply reply = co_await trial.answer(request);
    // Only a schema fixes which of the tools the model names.
    const bool either = forcing != Forcing::schema && !call->decoy.empty();
    Finding finding =
        oracle::call_came_out({call->name, either ? call->decoy : call->name}, call->arguments, reply);
    if (finding.fails() && (reply.finish == "length" || forcing == Forcing::none)) {
      co_return skipped("not_forced", "the model did not write the call");
    }
    finding = finding.fails() ? finding : oracle::is_well_formed(request, reply);
    if (finding.fails()) {
      co_return in_mode(std::move(finding), stream);
    }
  }
  co_return passed("the call is parsed, streamed and not");
}

Task<Finding> named_choice(Trial& trial, Endpoint endpoint) {
  if (co_await find_forcing(trial, endpoint) != Forcing::choice) {
    co_return skipped("not_applicable", "the engine does not act on tool_choice");
  }
  trial.forget();
  const Call call{"", "ping", Json::object({{"host", "a"}}), false, "get_time"};
  Request request = request_for(endpoint, call, Forcing::none);
  request.input = chat_prompt("Call get_time.");
  request.constraints.tool_choice =
      Json::object({{"type", "function"}, {"function", Json::object({{"name", call.name}})}});
  const Reply reply = co_await trial.answer(request);
  if (reply.tool_calls.empty() && reply.finish == "length") {
    co_return skipped("not_forced", "the model spent its tokens before the call began");
  }
  if (!oracle::call_came_out({call.name}, call.arguments, reply).fails()) {
    co_return passed("the named tool is called");
  }
  co_return failed("choice_ignored", "a call of ping, which tool_choice names",
                   reply.tool_calls.empty() ? "the text " + in_quotes(reply.text)
                                            : "a call of " + printable(reply.tool_calls[0].name),
                   "A tool_choice that names a function is accepted and ignored.");
}

std::vector<Endpoint> tool_endpoints(const Arm& arm) {
  std::vector<Endpoint> endpoints = endpoints_of(arm);
  std::erase_if(endpoints,
                [&](Endpoint endpoint) { return !endpoint.chat || !arm.facts.takes_tools.value_or(true); });
  return endpoints;
}

} // namespace

Cases tool_parse_cases(const Arm& arm, const Context& /*context*/) {
  Cases cases;
  for (const Endpoint endpoint : tool_endpoints(arm)) {
    for (const Call& call : calls()) {
      cases.push_back(
          {fmt::format("{}, {}", call.case_name, endpoint.name()), with(parses, endpoint, &call)});
    }
  }
  return cases;
}

Cases tool_choice_cases(const Arm& arm, const Context& /*context*/) {
  const std::vector<Endpoint> endpoints = tool_endpoints(arm);
  return only_if(!endpoints.empty(), {{"", with(named_choice, Endpoint{Route::openai, true})}});
}

} // namespace assay::checks
