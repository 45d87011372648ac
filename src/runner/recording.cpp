#include "runner/recording.hpp"

#include "engines/identity/identity.hpp"
#include "runner/stored_review.hpp"

namespace assay::runner {

Recording::Recording(const fs::path& folder) : m_store(folder, Store::Access::read) {
  const std::string& command = m_store.header().command;
  if (!has(std::array{"record", "compare", "check"}, command)) {
    throw UsageError("{}: it is a run of {}; a baseline is a run of record or compare", folder.string(),
                     command);
  }
  const std::map<std::string, Facts> arms = m_store.arms();
  const auto facts = arms.find(plan().items.at(0).arm);
  if (!m_store.complete() || (facts == arms.end() && !checks::asks_only_the_mirror(plan().items[0]))) {
    throw UsageError("{}: the run is unfinished; finish it with `assay resume`", folder.string());
  }
  if (facts == arms.end()) {
    return;
  }
  // Only the weights can still matter, so only they are read again.
  const Facts weights{.weights = facts->second.weights, .identity = {.route = facts->second.identity.route}};
  m_weights_changed = engine::rehashed(weights).weights.sha256 != weights.weights.sha256;
}

Observation Recording::answer(const checks::Job& job) const {
  Probe probe = job.context.pending();
  const std::string arm = probe.waves.at(0).arm;
  std::ranges::for_each(probe.waves, [&](Wave& wave) {
    wave.arm = plan().items.at(0).arm + wave.arm.substr(without_twin_suffix(wave.arm).size());
  });
  if (is_review(probe)) {
    return review_stored(probe, m_store);
  }
  auto observation = probe.timed ? std::nullopt : m_store.observation(job.first_key_of(probe));
  if (!observation) {
    throw Unanswered{
        Unanswered::Why::not_recorded, arm,
        "the baseline's run was not asked this; `assay record` asks all that a comparison needs"};
  }
  for (Reply& reply : observation->replies) {
    // The reference must not read another file as the one that this arm loaded.
    if (reply.inspection.facts && m_weights_changed) {
      reply.inspection.facts->weights.local.clear();
    }
  }
  return {.replies = std::move(observation->replies), .log = observation->log};
}

} // namespace assay::runner
