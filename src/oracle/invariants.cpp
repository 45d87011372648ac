#include "oracle/invariants.hpp"

#include "oracle/divergence.hpp"
#include "oracle/json_schema.hpp"
#include "oracle/spelling.hpp"

#include <cmath>

namespace assay::oracle {

namespace {

/// Probabilities that are rounded to bfloat16 can sum to this much.
constexpr double k_most_probability = 1.15;

/// Both values of a token come from one computation, so only their printing can differ.
constexpr double k_printing_error = 0.02;

/// Returns a failure whose signature is just its reason.
Finding broken(const char* reason, std::string expected, std::string seen, std::string cause) {
  return failed(reason, std::move(expected), std::move(seen), std::move(cause)).with_signature({reason});
}

std::vector<std::string> stop_strings(const Request& request) {
  const Json stop = request.options["stop"];
  std::vector<std::string> all;
  for (const Json& item : stop.is_string() ? std::vector<Json>(1, stop) : stop.items()) {
    all.push_back(item.text());
  }
  std::erase(all, "");
  return all;
}

Finding holds_no_stop_string(const Request& request, const Reply& reply) {
  for (const std::string& stop : stop_strings(request)) {
    if (contains(reply.text, stop)) {
      return broken("stop_ignored", "a reply that ends before the stop string " + in_quotes(stop),
                    in_quotes(reply.text), "The stop string is missed, or is left in the reply.");
    }
  }
  return {};
}

/// A chat's parser and a stop string both remove text whose tokens are still listed.
Finding spells_a_raw_reply(const Request& request, const Reply& reply) {
  return request.input.is_chat() || request.options.has("stop") ? Finding() : spells_its_tokens(reply);
}

constexpr std::array k_invariants{
    Invariant{"format", is_well_formed},       Invariant{"limit", keeps_its_limit},
    Invariant{"counts", counts_are_possible},  Invariant{"log-probabilities", logprobs_are_consistent},
    Invariant{"spelling", spells_a_raw_reply}, Invariant{"stop strings", holds_no_stop_string},
    Invariant{"schema", meets_its_schema},
};

} // namespace

Finding engine_lives(const Observation& observation) {
  const auto dead = std::ranges::find_if(observation.replies, &Reply::died);
  if (dead == observation.replies.end()) {
    return {};
  }
  Finding finding =
      failed(std::string(name_of(dead->outcome)), "the engine to live", "that " + dead->trouble(),
             "The request reaches a path that aborts or deadlocks; the log may name it.");
  finding.failure.log = observation.log;
  return std::move(finding).with_signature({"died"});
}

Finding is_well_formed(const Request& request, const Reply& reply) {
  std::vector<std::string> violations = reply.violations;
  const bool calls_tools = reply.finish == "tool_calls" && !request.constraints.tools.is_null();
  if (!calls_tools && !has(std::array{"", "length", "stop"}, reply.finish)) {
    violations.push_back("the finish reason is " + in_quotes(reply.finish));
  }
  if (violations.empty()) {
    return {};
  }
  return failed("malformed", "a reply that follows the protocol", "that " + join(violations, ", and "),
                "The reply's format changed; strict clients will fail on it.")
      .with_signature(violations);
}

Finding keeps_its_limit(const Request& request, const Reply& reply) {
  if (reply.usage.completion_tokens <= request.max_tokens) {
    return {};
  }
  return broken("wrong_limit", "at most " + count_of(request.max_tokens, "token"),
                fmt::format("{} counted", *reply.usage.completion_tokens), "The limit or the count is off.");
}

Finding counts_are_possible(const Request& /*request*/, const Reply& reply) {
  const Usage& usage = reply.usage;
  if (!usage.prompt_tokens || usage.cached_tokens <= usage.prompt_tokens) {
    return {};
  }
  return broken("impossible_count", "no more cached tokens than the prompt has",
                fmt::format("{} of {}", *usage.cached_tokens, *usage.prompt_tokens),
                "The cache claims tokens that it does not hold.");
}

Finding logprobs_are_consistent(const Request& /*request*/, const Reply& reply) {
  for (const Step& step : reply.steps) {
    double mass = 0;
    for (const Token& token : step.top) {
      mass += std::exp(token.logprob);
    }
    if (!step.chosen.opaque && mass > k_most_probability) {
      return broken("unusable", "probabilities that sum to 1 at most",
                    fmt::format("{:.2f} at {}", mass, in_quotes(step.chosen.text)),
                    "The values are unnormalised, or belong to several positions.");
    }
    const auto is_chosen = [&](const Token& token) { return same_token(token, step.chosen); };
    const auto agrees = [&](const Token& token) {
      return std::abs(token.logprob - step.chosen.logprob) < k_printing_error;
    };
    const auto listed = std::ranges::find_if(step.top, is_chosen);
    if (!step.named && listed != step.top.end() && std::ranges::none_of(step.top, agrees)) {
      return broken("two_values",
                    fmt::format("{:.2f} for {}, as its list has", listed->logprob, in_quotes(listed->text)),
                    fmt::format("{:.2f} at token {}", step.chosen.logprob, &step - reply.steps.data() + 1),
                    "The chosen token's log-probability comes from another position or another path.");
    }
  }
  return {};
}

Finding meets_its_schema(const Request& request, const Reply& reply) {
  const Constraints& constraints = request.constraints;
  if (constraints.schema.is_null() || !constraints.tools.is_null() || request.options.has("stop") ||
      reply.finish == "length") {
    return {};
  }
  if (const auto value = Json::parse(reply.text); value && satisfies(*value, constraints.schema)) {
    return {};
  }
  return broken("schema_broken", "JSON that meets the schema", in_quotes(reply.text),
                "The schema is ignored on this route, or turned into the wrong grammar.");
}

Finding reaches_its_limit(const Request& request, const Reply& reply) {
  const int tokens = reply.usage.completion_tokens.value_or(request.max_tokens);
  if (reply.finish != "length" || tokens >= request.max_tokens - 1) {
    return {};
  }
  return failed("cut_short", count_of(request.max_tokens, "token"),
                fmt::format("{}, and the limit given as the cause", tokens),
                "A limit of the server's own ends long replies.");
}

Finding has_usable_vectors(const Reply& reply, std::size_t count) {
  const bool usable = std::ranges::all_of(reply.embeddings, [](const std::vector<double>& vector) {
    return cosine_distance(vector, vector) < 0.5;
  });
  if (reply.embeddings.size() == count && usable) {
    return {};
  }
  return failed("unusable", count_of(count, "vector") + " of finite numbers, not all zero",
                usable ? std::to_string(reply.embeddings.size()) : "an empty or zero one",
                "Pooling fails for this input.");
}

std::span<const Invariant> invariants() {
  return k_invariants;
}

bool is_judged_by_invariants(const Request& request, const Reply& reply) {
  return request.action == Action::generate && request.overrides.is_null() && !request.client && reply.ok();
}

Finding judge(const Invariant& invariant, const Episode& episode) {
  Finding first;
  for (const auto& [request, reply] : episode.entries()) {
    Finding own = is_judged_by_invariants(request, reply) ? invariant.judge(request, reply) : Finding();
    if (!first.fails()) {
      first = std::move(own);
    } else {
      std::ranges::copy_if(own.signature, std::back_inserter(first.signature),
                           [&](const std::string& word) { return !has(first.signature, word); });
    }
  }
  return first;
}

} // namespace assay::oracle
