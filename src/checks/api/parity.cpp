// Sends both arms the same moderate options and unusual prompts.

#include "checks/api/variants.hpp"
#include "checks/common/follow.hpp"
#include "generate/prose.hpp"

namespace assay::checks {

namespace {

constexpr int k_variant_tokens = 10;
constexpr int k_top_logprobs = 5;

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
  const std::string words = random_words(trial.random, 2);
  Request plain = endpoint.request(fmt::format("Go on: the {0}, the {0}, and the", words), k_variant_tokens);
  plain.top_logprobs = std::min(k_top_logprobs, trial.arm.mode(plain.input).top_logprobs);
  plain.stream = endpoint.chat;
  // This fills the cache, so that every variant takes the same path.
  const Reply reply = (co_await trial.observe(Probe::in_turn(trial.arm.name, trial.uncached(plain)))).back();
  co_return co_await gather(trial, option_variants(trial, endpoint, plain, reply));
}

Task<Finding> prompts(Trial& trial, Endpoint endpoint) {
  return gather(trial, prompt_variants(trial, endpoint));
}

std::vector<oracle::VariantPair> pair_up(const Json& base, const Json& candidate) {
  std::vector<oracle::VariantPair> pairings;
  for (const Json& before : base["answers"].items()) {
    for (const Json& after : candidate["answers"].items()) {
      if (before["name"] == after["name"]) {
        pairings.push_back(
            {before["name"].text(), static_cast<Variant::Kind>(before["kind"].count().value_or(0)),
             trace_of({}, from_json<Reply>(before["reply"]), from_json<Reply>(after["reply"]))});
      }
    }
  }
  return pairings;
}

void compare_arms(const Finding& base, Finding& candidate) {
  if (candidate.status == Status::pass) {
    candidate = base.evidence["engine"] == candidate.evidence["engine"]
                    ? oracle::judge_variants(pair_up(base.evidence, candidate.evidence))
                    : skipped("not_applicable", "it needs the same engine's replies as a baseline");
  }
}

} // namespace

Cases variant_cases(const Arm& arm, const Context& /*context*/) {
  Cases cases;
  for (const Endpoint endpoint : outer_endpoints_of(arm)) {
    if ((endpoint.chat ? arm.chat : arm.raw).top_logprobs > 1) {
      cases.push_back({.name = "options, " + endpoint.name(),
                       .run = with(options, endpoint),
                       .compare_with_base = compare_arms});
    }
    cases.push_back({.name = "prompts, " + endpoint.name(),
                     .run = with(prompts, endpoint),
                     .compare_with_base = compare_arms});
  }
  return cases;
}

} // namespace assay::checks
