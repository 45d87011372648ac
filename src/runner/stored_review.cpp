#include "runner/stored_review.hpp"

#include "checks/api/review.hpp"

namespace assay::runner {

bool is_review(const Probe& probe) {
  return probe.waves.at(0).requests.at(0).action == Action::review;
}

Observation review_stored(const Probe& probe, const Store& store) {
  const auto lacks_body = [](const Reply& reply) { return !reply.wire.body_sha256.empty(); };
  return checks::review(probe, [&](const checks::ProbeVisitor& visit) {
    store.visit_probes("replies",
                       [&](const std::string& key, const Probe& stored, const Observation& lean, Seconds) {
                         // A reproduction needs the large request bodies, which the store keeps apart.
                         if (std::ranges::any_of(lean.replies, lacks_body)) {
                           visit(key, stored, *store.observation(key));
                         } else {
                           visit(key, stored, lean);
                         }
                       });
  });
}

} // namespace assay::runner
