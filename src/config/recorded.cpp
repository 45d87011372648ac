#include "config/recorded.hpp"

#include "base/csv.hpp"
#include "base/stats/summary.hpp"

namespace assay {

Recorded read_recorded(const fs::path& file, const RecordedColumns& columns, const std::string& name) {
  std::vector<std::string> wanted{columns.key, columns.decode, columns.prefill};
  std::erase(wanted, "");
  const Csv table(file, wanted);
  const fs::path path = name;
  const std::vector<std::string> spellings{lower(name), lower(path.filename().string()),
                                           lower(path.extension() == ".gguf" ? path.stem().string() : name)};
  std::vector<std::string> keys;
  std::map<std::string, stats::Sample> samples;
  bool found = false;
  for (const Csv::Row& row : table.rows()) {
    if (!has(spellings, lower(keys.emplace_back(table.text(row, columns.key))))) {
      continue;
    }
    found = true;
    for (const auto& [metric, column] : {std::pair("decode", columns.decode), {"prefill", columns.prefill}}) {
      if (const auto speed = column.empty() ? std::nullopt : table.number(row, column); speed > 0) {
        samples[metric].push_back(*speed);
      }
    }
  }
  if (!found) {
    keys.resize(std::min<std::size_t>(keys.size(), 500));
    throw UsageError("{}: no row has the {} {}{}", file.string(), columns.key, in_quotes(name),
                     head(suggestion(name, keys), 300));
  }
  Recorded recorded{.source = file.filename().string()};
  for (const auto& [metric, sample] : samples) {
    recorded.speeds[metric] = stats::median(sample);
  }
  return recorded;
}

} // namespace assay
