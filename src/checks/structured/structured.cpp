#include "checks/common/endpoint.hpp"
#include "generate/prose.hpp"
#include "generate/schemas.hpp"
#include "oracle/invariants.hpp"

namespace assay::checks {

namespace {

/// This leaves room for the value, and for the white space that a grammar lets a weak model add.
constexpr int k_tokens = 48;

struct SchemaShape {
  const char* name;
  Json schema;
  std::string opening; ///< What any reply starts with, white space aside.

  int max_tokens = k_tokens;
};

SchemaShape large_shape() {
  constexpr int choices = 300;
  Json values = Json::array();
  for (int i = 0; i < choices; ++i) {
    values.push(fmt::format("part-{}", 7000 + (3 * i)));
  }
  const Json inner = object_schema(Json::object({{"id", Json::object({{"$ref", "#/$defs/part"}})}}));
  Json schema = object_schema(Json::object({{"item", inner}}));
  schema.set("$defs", Json::object({{"part", Json::object({{"enum", values}})}}));
  return {"large", schema, R"({"item":{"id":"part-7)"};
}

SchemaShape constant_shape(const char* name, const char* text) {
  const Json value = Json::object({{"ok", text}});
  return {name, schema_forcing(value), R"({"ok":"a)"};
}

SchemaShape bounded_shape() {
  const Json number = Json::object({{"type", "integer"}, {"minimum", 7310}, {"maximum", 7319}});
  const Json text = Json::object({{"type", "string"}, {"pattern", "^q[0-9]z$"}});
  return {"bounds", object_schema(Json::object({{"n", number}, {"s", text}})), R"({"n":731)"};
}

const std::vector<SchemaShape>& shapes() {
  const auto typed = [](const char* type) { return Json::object({{"type", type}}); };
  constexpr int open_ended_tokens = 16;
  static const std::vector<SchemaShape> table{
      constant_shape("constant", "a }"),
      constant_shape("escapes", R"(a "b")"),
      {"short",
       Json::object({{"type", "object"},
                     {"properties", Json::object({{"a", typed("number")}, {"b", typed("string")}})},
                     {"required", Json::array({"a", "b"})}}),
       R"({"a":)", open_ended_tokens},
      {"list",
       Json::object({{"type", "array"}, {"items", typed("number")}, {"minItems", 2}, {"maxItems", 2}}), "[",
       open_ended_tokens},
      large_shape(),
      bounded_shape(),
  };
  return table;
}

/// Returns a prompt that asks for anything but the schema.
Request contrary(Trial& trial, Endpoint endpoint, int max_tokens) {
  return endpoint.request(
      fmt::format("Write a poem about the {}, with no JSON.", random_words(trial.random, 2)), max_tokens);
}

Task<Finding> schema_holds(Trial& trial, Endpoint endpoint, const SchemaShape* shape) {
  Request request = contrary(trial, endpoint, shape->max_tokens);
  request.constraints.schema = shape->schema;
  const Reply reply = co_await trial.answer(request);
  std::string squeezed = reply.text;
  std::erase_if(squeezed, [](unsigned char c) { return std::isspace(c) != 0; });
  // Some chat parsers let a code fence open the reply, and show it while the reply is unfinished.
  const bool cut = reply.finish == "length";
  if (cut && (squeezed.empty() || squeezed.starts_with('`') || squeezed.starts_with('<'))) {
    co_return skipped("not_forced", "the model spent its tokens before the value began");
  }
  require(oracle::meets_its_schema(request, reply));
  const bool on_track = squeezed.starts_with(shape->opening) || shape->opening.starts_with(squeezed);
  if (cut && !on_track) {
    co_return failed("schema_broken", "JSON that meets the schema", in_quotes(reply.text),
                     "The schema is ignored on this route, or turned into the wrong grammar.");
  }
  co_return passed(cut ? "the reply keeps to the schema as far as it goes" : "the reply meets the schema");
}

/// OpenAI's raw route takes no schema.
std::vector<Endpoint> schema_endpoints(const Arm& arm) {
  std::vector<Endpoint> endpoints = endpoints_of(arm);
  std::erase_if(endpoints,
                [](Endpoint endpoint) { return endpoint.route == Route::openai && !endpoint.chat; });
  return endpoints;
}

Task<Finding> grammar_holds(Trial& trial, Endpoint endpoint) {
  Request request = contrary(trial, endpoint, 16);
  request.constraints.grammar = R"(root ::= "q" [0-9] "z")";
  const std::string text = (co_await trial.answer(request)).output();
  if (text.size() != 3 || text[0] != 'q' || text[2] != 'z') {
    co_return failed("grammar_broken", "q, a digit and z", in_quotes(text),
                     "The grammar is ignored on this route.");
  }
  co_return passed("the reply meets the grammar");
}

Task<Finding> invalid_is_refused(Trial& trial, Endpoint endpoint, bool grammar) {
  Request request = contrary(trial, endpoint, 4);
  if (grammar) {
    request.constraints.grammar = "root ::= (";
  } else {
    request.constraints.schema = Json::object({{"type", "no-such-type"}});
  }
  const Reply reply = co_await trial.ask(request);
  if (reply.outcome == Outcome::refused) {
    co_return passed(fmt::format("refused with {}", reply.status));
  }
  if (reply.outcome == Outcome::unsupported) {
    Trial::require_answer(reply);
  }
  co_return failed("accepted", fmt::format("an invalid {} to be refused", grammar ? "grammar" : "schema"),
                   reply.trouble(),
                   "A constraint that fails to compile is dropped, so the client gets free text.");
}

} // namespace

Cases schema_cases(const Arm& arm, const Context& /*context*/) {
  Cases cases;
  for (const Endpoint endpoint : schema_endpoints(arm)) {
    for (const SchemaShape& shape : shapes()) {
      cases.push_back({.name = fmt::format("{}, {}", shape.name, endpoint.name()),
                       .run = with(schema_holds, endpoint, &shape),
                       .is_costly = !endpoint.is_plainest(arm)});
    }
  }
  return cases;
}

Cases grammar_cases(const Arm& arm, const Context& /*context*/) {
  Cases cases;
  for (const Endpoint endpoint : arm.facts.takes_grammars ? schema_endpoints(arm) : std::vector<Endpoint>()) {
    cases.push_back({endpoint.name(), with(grammar_holds, endpoint)});
  }
  return cases;
}

Cases invalid_constraint_cases(const Arm& arm, const Context& /*context*/) {
  Cases cases;
  for (const Endpoint endpoint : schema_endpoints(arm)) {
    cases.push_back({"schema, " + endpoint.name(), with(invalid_is_refused, endpoint, false)});
    if (arm.facts.takes_grammars) {
      cases.push_back({"grammar, " + endpoint.name(), with(invalid_is_refused, endpoint, true)});
    }
  }
  return cases;
}

} // namespace assay::checks
