#include "protocol/episode.hpp"

namespace assay {

void Episode::add(Probe probe, Observation observation) {
  probes.push_back(std::move(probe));
  observations.push_back(std::move(observation));
}

void Episode::truncate(std::size_t count) {
  probes.resize(std::min(count, probes.size()));
  observations.resize(probes.size());
}

std::vector<Episode::Entry> Episode::entries() const {
  std::vector<Entry> all;
  for (std::size_t i = 0; i < probes.size(); ++i) {
    std::size_t next = 0;
    for (const Wave& wave : probes[i].waves) {
      for (const Request& request : wave.requests) {
        all.push_back({request, observations.at(i).replies.at(next++)});
      }
    }
  }
  return all;
}

std::vector<SentWave> Episode::sent() const {
  const std::vector<Entry> all = entries();
  auto entry = all.begin();
  std::vector<SentWave> waves;
  for (const Probe& probe : probes) {
    for (const Wave& wave : probe.waves) {
      waves.emplace_back();
      for (std::size_t i = 0; i < wave.requests.size(); ++i) {
        const auto& [request, reply] = *entry++;
        if (!reply.wire.path.empty()) {
          const bool hung_up = reply.outcome == Outcome::abandoned;
          waves.back().push_back({reply.wire.path, reply.wire.body, request.timing.delay,
                                  hung_up ? std::optional(reply.elapsed) : std::nullopt});
        }
      }
    }
  }
  std::erase_if(waves, [](const SentWave& wave) { return wave.empty(); });
  return waves;
}

} // namespace assay
