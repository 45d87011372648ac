#include "store/run_data.hpp"

#include "store/journal.hpp"

namespace assay {
namespace {

std::vector<MemoryReading> memory_in(const Store& store) {
  std::vector<MemoryReading> readings;
  store.visit_probes("memory_bytes", [&](const std::string&, const Probe& probe,
                                         const Observation& observation, Seconds end) {
    std::size_t index = 0;
    for (const Wave& wave : probe.waves) {
      const Reply& reply = observation.replies.at(index);
      index += wave.requests.size();
      // Waves are not stamped, so they are spread evenly over their probe.
      const double to_come =
          1 - (static_cast<double>(index) / static_cast<double>(observation.replies.size()));
      const auto peak = reply.telemetry ? reply.telemetry->peak("engine_memory_bytes") : std::nullopt;
      if (const auto bytes =
              reply.inspection.memory_bytes.value_or(static_cast<std::int64_t>(peak.value_or(0)));
          bytes > 0) {
        // A soak leaves out mapped files, so its readings are a series of their own.
        readings.push_back({wave.arm + (reply.inspection.memory_bytes ? ", without mapped files" : ""),
                            end - (to_come * (observation.took - observation.launching)), bytes});
      }
    }
  });
  return readings;
}

} // namespace

fs::path part_folder(const fs::path& run, std::size_t number) {
  return run / "parts" / std::to_string(number);
}

RunData read_run(const fs::path& folder) {
  const Store store(folder, Store::Access::read);
  RunData data{.header = store.header(),
               .folder = folder.string(),
               .arms = store.arms(),
               .complete = store.complete(),
               .took = store.time_spent(),
               .judged = store.verdicts(),
               .derived = store.records("derived"),
               .findings = from_json<Rows>(store.records("finding"))};
  if (Journal::is_in(folder)) {
    data.campaign = Journal(folder).read();
  } else {
    data.memory = memory_in(store);
    // It is opened on first use, since most reports need no observation.
    data.observation = [folder, open = std::make_shared<std::optional<Store>>()](const std::string& key) {
      return (*open ? **open : open->emplace(folder, Store::Access::read)).observation(key);
    };
  }
  data.transcript = [folder](const std::string& attempt) {
    return read_file_or_empty(folder / attempt / "transcript.json");
  };
  while (Store::is_in(part_folder(folder, data.parts.size() + 1))) {
    data.parts.push_back(read_run(part_folder(folder, data.parts.size() + 1)));
  }
  return data;
}

} // namespace assay
