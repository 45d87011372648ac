// Where two builds of an engine compute alike to the bit, noise explains no difference between their replies.

#include "checks/api/variants.hpp"
#include "checks/common/trace.hpp"
#include "checks/groups.hpp"
#include "generate/prose.hpp"

namespace assay::checks {

namespace {

using Kind = Variant::Kind;

constexpr int k_reply_tokens = 10;
constexpr int k_top_logprobs = 5;
/// A kernel that only some shapes of request reach may still add noise.
constexpr double k_least_shift = 0.02;

/// One variant's replies on both arms.
struct Pairing {
  std::string name;
  Kind kind;
  Trace trace;

  /// Only there are the tokens before it surely the same, whatever was drawn.
  std::optional<double> first_shift() const {
    return trace.positions.empty() ? std::nullopt : trace.positions[0].shift;
  }
  bool has_same_numbers() const { return first_shift() && std::ranges::max(trace.shifts()) == 0; }
};

std::string outcome_of(const Reply& reply) {
  return fmt::format("{} and {}", in_quotes(reply.output(), 200), in_quotes(reply.finish));
}

Task<Finding> gather(Trial& trial, Variants variants) {
  std::vector<Request> requests;
  std::ranges::transform(variants, std::back_inserter(requests), &Variant::request);
  const std::vector<Reply> replies = co_await trial.observe(Probe::in_turn(trial.arm.name, requests));
  Json answers = Json::array();
  for (std::size_t i = 0; i < variants.size(); ++i) {
    answers.push(Json::object({{"name", variants[i].name},
                               {"kind", static_cast<int>(variants[i].kind)},
                               {"reply", to_json(replies[i])}}));
  }
  Finding finding = passed("it lives through every request");
  finding.evidence = Json::object({{"engine", trial.arm.facts.engine}, {"answers", answers}});
  co_return finding;
}

Task<Finding> options(Trial& trial, Endpoint endpoint) {
  // A list with repeats gives the penalties something to act on.
  const std::string words = nonce(trial.random, 2);
  Request plain = endpoint.request(fmt::format("Go on: the {0}, the {0}, and the", words), k_reply_tokens);
  plain.top_logprobs = std::min(k_top_logprobs, trial.arm.mode(plain.input).top_logprobs);
  plain.stream = endpoint.chat;
  // This fills the cache, so that every variant takes the same path.
  const Reply reply = (co_await trial.observe(Probe::in_turn(trial.arm.name, trial.uncached(plain)))).back();
  co_return co_await gather(trial, option_variants(trial, endpoint, plain, reply));
}

Task<Finding> prompts(Trial& trial, Endpoint endpoint) {
  return gather(trial, prompt_variants(trial, endpoint));
}

std::vector<Pairing> pair_up(const Json& base, const Json& candidate) {
  std::vector<Pairing> pairings;
  for (const Json& before : base["answers"].items()) {
    for (const Json& after : candidate["answers"].items()) {
      if (before["name"] == after["name"]) {
        pairings.push_back(
            {before["name"].text(), static_cast<Kind>(before["kind"].count().value_or(0)),
             trace_of({}, from_json<Reply>(before["reply"]), from_json<Reply>(after["reply"]))});
      }
    }
  }
  return pairings;
}

Finding differs(const Pairing& own, const std::string& expected, const std::string& seen, std::string cause) {
  return failed("differs", fmt::format("{} for {}, as the baseline gives", expected, own.name), seen,
                std::move(cause));
}

/// What no arithmetic explains.
std::optional<Finding> judge_admission(const Pairing& own) {
  const Reply& base = own.trace.base;
  const Reply& other = own.trace.other;
  if (own.kind == Kind::invalid && base.declined() && !other.declined()) {
    return differs(own, "a refusal", other.trouble(), "The request is no longer validated.");
  }
  if (own.kind != Kind::invalid && base.ok() && other.declined()) {
    return differs(own, "an answer", other.trouble(), "The request is no longer taken.");
  }
  if (own.kind == Kind::prompt && own.trace.prompts_differ()) {
    return differs(own, count_of(base.usage.prompt_tokens.value_or(0), "prompt token"),
                   std::to_string(other.usage.prompt_tokens.value_or(0)),
                   "The template or the tokenizer makes another prompt of it.");
  }
  return std::nullopt;
}

/// For arms that compute alike. `control` is the first pairing of its kind.
std::optional<Finding> judge_reply(const Pairing& own, const Pairing& control) {
  const Reply& base = own.trace.base;
  const Reply& other = own.trace.other;
  if (own.kind == Kind::invalid || !base.ok() || (own.kind != Kind::prompt && !control.trace.base.ok())) {
    return std::nullopt;
  }
  const bool is_controlled =
      own.kind == Kind::prompt ||
      (control.has_same_numbers() && outcome_of(control.trace.base) == outcome_of(control.trace.other));
  if (is_controlled && !other.ok()) {
    return differs(own, "an answer", other.trouble(), "The server fails on a valid request.");
  }
  // A baseline that ignores the option is no standard for an arm that heeds it.
  const bool is_heeded = own.kind != Kind::prompt && outcome_of(base) != outcome_of(control.trace.base);
  const double shift = own.first_shift().value_or(0);
  if (shift > k_least_shift && (is_heeded || own.kind == Kind::prompt || &own == &control)) {
    return differs(own, "the same distribution", fmt::format("a shift of {:.2g} nats", shift),
                   "The model reads another prompt, or the log-probabilities are not its own.");
  }
  if (is_controlled && is_heeded && shift == 0 && outcome_of(base) != outcome_of(other)) {
    return differs(own, outcome_of(base), outcome_of(other) + ", from the same distributions",
                   "The sampler applies the option otherwise.");
  }
  return std::nullopt;
}

Finding judge(const std::vector<Pairing>& pairings) {
  const auto comparable = [](const Pairing& own) { return own.first_shift().has_value(); };
  const auto same = std::ranges::count_if(pairings, &Pairing::has_same_numbers);
  const bool computes_alike = 2 * same > std::ranges::count_if(pairings, comparable);
  std::optional<Finding> first;
  for (const Pairing& own : pairings) {
    std::optional<Finding> finding = judge_admission(own);
    if (!finding && computes_alike) {
      finding = judge_reply(own, *std::ranges::find(pairings, own.kind, &Pairing::kind));
    }
    if (finding) {
      first = first ? first : finding;
      first->signature.push_back(std::to_string(&own - pairings.data()));
    }
  }
  if (first) {
    return *first;
  }
  if (!computes_alike) {
    return skipped("not_applicable",
                   "the log-probabilities differ or are missing, so only statuses and counts were compared");
  }
  return passed(fmt::format("{} are treated alike", count_of(pairings.size(), "request")));
}

void compare_arms(const Finding& base, Finding& candidate) {
  if (candidate.status == Status::pass) {
    candidate = base.evidence["engine"] == candidate.evidence["engine"]
                    ? judge(pair_up(base.evidence, candidate.evidence))
                    : skipped("not_applicable", "it needs the same engine's replies as a baseline");
  }
}

Cases parity_cases(const Arm& arm, const Context& /*context*/) {
  Cases cases;
  for (const Endpoint endpoint : outer_endpoints_of(arm)) {
    if ((endpoint.chat ? arm.chat : arm.raw).top_logprobs > 1) {
      cases.push_back(
          {.name = "options, " + endpoint.name(), .run = with(options, endpoint), .versus = compare_arms});
    }
    cases.push_back(
        {.name = "prompts, " + endpoint.name(), .run = with(prompts, endpoint), .versus = compare_arms});
  }
  return cases;
}

} // namespace

Checks api_parity_checks() {
  Check check = case_check("api.parity", "Do both arms treat moderate options and unusual prompts alike?",
                           parity_cases);
  check.needs_base = true;
  return {check};
}

} // namespace assay::checks
