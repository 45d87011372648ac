#include "runner/stored_review.hpp"

#include "checks/api/review.hpp"

namespace assay::runner {

bool is_review(const Probe& probe) {
  return probe.waves.at(0).requests.at(0).action == Action::review;
}

Observation review_stored(const Probe& probe, const Store& store) {
  return checks::review(probe, [&](const checks::ProbeVisitor& visit) {
    store.visit_probes("replies",
                       [&](const std::string& key, const Probe& stored, const Observation& observation,
                           Seconds) { visit(key, stored, observation); });
  });
}

} // namespace assay::runner
