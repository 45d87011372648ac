#include "checks/api/review.hpp"

#include "config/plan.hpp"
#include "oracle/invariants.hpp"
#include "protocol/check_ids.hpp"

namespace assay::checks {

namespace {

/// An engine may word one fault differently each time.
constexpr std::size_t k_most_violations = 40;

/// Returns the arm's part of a probe, up to the wave that holds request number `last`. It can be sent again.
Episode part_of(const Probe& probe, const Observation& observation, const std::string& arm,
                std::size_t last) {
  Episode episode{{Probe{.disruptive = probe.disruptive}}, {Observation()}};
  std::size_t next = 0;
  for (auto wave = probe.waves.begin(); wave != probe.waves.end() && next <= last; ++wave) {
    for (std::size_t i = 0; i < wave->requests.size(); ++i, ++next) {
      if (wave->arm == arm) {
        episode.observations[0].replies.push_back(observation.replies.at(next));
      }
    }
    if (wave->arm == arm) {
      episode.probes[0].waves.push_back(*wave);
    }
  }
  return episode;
}

void add_probe(Review& review, const std::string& arm, const std::string& check, const Probe& probe,
               const Observation& observation) {
  const auto note = [&](std::string_view invariant, const std::string& signature, std::size_t index) {
    auto known = std::ranges::find_if(review.violations, [&](const Violation& violation) {
      return violation.invariant == invariant && violation.signature == signature;
    });
    if (known == review.violations.end()) {
      if (review.violations.size() == k_most_violations) {
        return;
      }
      known = review.violations.insert(
          known, {std::string(invariant), signature, 0, "", part_of(probe, observation, arm, index)});
    }
    ++known->count;
    if (selects(checks_judging(invariant), check)) {
      known->reported_by = check;
    }
  };
  std::size_t next = 0;
  for (const Wave& wave : probe.waves) {
    for (const Request& request : wave.requests) {
      const Reply& reply = observation.replies.at(next++);
      if (wave.arm != arm || !oracle::is_judged_by_invariants(request, reply)) {
        continue;
      }
      ++review.replies;
      for (const auto& [name, judge] : oracle::invariants()) {
        const Finding finding = judge(request, reply);
        std::ranges::for_each(finding.signature,
                              [&](const std::string& word) { note(name, word, next - 1); });
      }
    }
  }
}

} // namespace

std::vector<std::string> checks_judging(std::string_view invariant) {
  static const std::map<std::string_view, std::vector<std::string>> table{
      {"format", {"api.format", "tools.parse"}},
      {"limit", {"api.usage"}},
      {"counts", {"cache"}},
      {"log-probabilities", {"api.logprobs", "boundary.sweep"}},
      {"spelling", {"boundary.sweep"}},
      {"stop strings", {"api.stop"}},
      {"schema",
       {"structured.schema", "structured.invalid", "api.utf8", "reasoning.format", "vision.format"}},
  };
  const auto found = table.find(invariant);
  return found == table.end() ? std::vector<std::string>() : found->second;
}

Observation review(const Probe& probe, const std::function<void(const ProbeVisitor&)>& for_each_probe) {
  const Wave& wave = probe.waves.at(0);
  const std::string& step = wave.requests.at(0).texts.at(0);
  Review result;
  for_each_probe([&](const std::string& key, const Probe& earlier, const Observation& observation) {
    const std::vector<std::string> parts = split(key, '/');
    // The search judges its own replies.
    if ((parts.at(0) == step || parts[0] == "shared") && parts.at(1) != check_id::k_search) {
      add_probe(result, wave.arm, parts.at(1), earlier, observation);
    }
  });
  return {.replies = {{.review = to_json(result)}}};
}

} // namespace assay::checks
