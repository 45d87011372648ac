#include "protocol/probe.hpp"

#include "base/text.hpp"

namespace assay {

Probe Probe::in_turn(const std::string& arm, const std::vector<Request>& requests) {
  Probe probe;
  for (const Request& request : requests) {
    probe.waves.push_back({arm, {request}});
  }
  return probe;
}

std::vector<std::string> Probe::arms() const {
  std::vector<std::string> names;
  for (const Wave& wave : waves) {
    if (!has(names, wave.arm)) {
      names.push_back(wave.arm);
    }
  }
  return names;
}

} // namespace assay
