#include "config/engine_data.hpp"

#include <algorithm>
#include <iterator>

namespace assay {

extern const std::string_view k_engine_data;

namespace {

EngineData read_engine_data() {
  EngineData data;
  const std::map<std::string, std::vector<std::string>*> lists{
      {"key_variables", &data.key_variables},
      {"dummy_keys", &data.dummy_keys},
      {"flag_variable_prefixes", &data.flag_variable_prefixes},
      {"safe_settings", &data.safe_settings},
      {"safe_short_flags", &data.safe_short_flags},
      {"safe_words", &data.safe_words},
      {"safe_programs", &data.safe_programs}};
  std::vector<std::string> keys{"log", "probes"};
  std::ranges::transform(lists, std::back_inserter(keys), [](const auto& entry) { return entry.first; });
  for (const auto& [name, table] : TomlValue::parse(k_engine_data, "engine.toml").entries()) {
    table.allow(keys);
    for (const auto& [key, list] : lists) {
      std::ranges::copy(table[key].texts(), std::back_inserter(*list));
    }
    const TomlValue log = table["log"];
    data.logs[name] = {log["start"].text(), log["ready"].text(), log["load"].text()};
    std::ranges::copy(table["probes"].items(), std::back_inserter(data.probes));
  }
  std::ranges::stable_sort(data.probes, {},
                           [](const TomlValue& probe) { return probe.required("order").count(); });
  return data;
}

} // namespace

const EngineData& engine_data() {
  static const EngineData data = read_engine_data();
  return data;
}

} // namespace assay
