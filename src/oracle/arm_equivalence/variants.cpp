#include "oracle/arm_equivalence/variants.hpp"

namespace assay::oracle {

namespace {

using Kind = VariantKind;

/// A kernel that only some shapes of request reach may still add noise.
constexpr double k_least_shift = 0.02;

std::string outcome_of(const Reply& reply) {
  return fmt::format("{} and {}", in_quotes(reply.output(), 200), in_quotes(reply.finish));
}

Finding differs(const VariantPair& own, const std::string& expected, const std::string& seen,
                std::string cause) {
  return failed("differs", fmt::format("{} for {}, as the baseline gives", expected, own.name), seen,
                std::move(cause));
}

/// Judges the differences that arithmetic cannot explain.
std::optional<Finding> judge_admission(const VariantPair& own) {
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

/// Judges a pair from arms that compute alike. `control` is the first pair of its kind.
std::optional<Finding> judge_reply(const VariantPair& own, const VariantPair& control) {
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

} // namespace

Finding judge_variants(const std::vector<VariantPair>& pairings) {
  const auto comparable = [](const VariantPair& own) { return own.first_shift().has_value(); };
  const auto same = std::ranges::count_if(pairings, &VariantPair::has_same_numbers);
  const bool computes_alike = 2 * same > std::ranges::count_if(pairings, comparable);
  std::optional<Finding> first;
  for (const VariantPair& own : pairings) {
    std::optional<Finding> finding = judge_admission(own);
    if (!finding && computes_alike) {
      finding = judge_reply(own, *std::ranges::find(pairings, own.kind, &VariantPair::kind));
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

} // namespace assay::oracle
