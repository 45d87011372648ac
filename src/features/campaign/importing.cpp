#include "features/campaign/importing.hpp"

#include <set>

namespace assay {
extern const std::string_view k_gezel_mapping;
}

namespace assay::features {

TrialsMapping::TrialsMapping(const std::string& name) {
  const TomlValue root =
      lower(name) == "gezel" ? TomlValue::parse(k_gezel_mapping, "gezel") : TomlValue::read(name);
  root.allow({"columns", "scales", "blame", "score_version"});
  const std::vector<std::string> measures(k_measures.begin(), k_measures.end());
  std::vector<std::string> roles{"target",     "model",  "engine",   "suite", "scenario",
                                 "repetition", "passed", "eligible", "blame", "score"};
  roles.insert(roles.end(), measures.begin(), measures.end());
  const TomlValue columns = root.required("columns").allow(roles);
  for (const std::string& role : roles) {
    if (const TomlValue column =
            role == "scenario" || role == "passed" ? columns.required(role) : columns[role]) {
      m_columns[role] = column.text();
    }
    if (root["scales"] && root["scales"].allow(measures)[role]) {
      m_scales[role] = root["scales"][role].number();
    }
  }
  if (!columns["target"] && !columns["model"] && !columns["engine"]) {
    columns.refuse("name the column of the target, the model or the engine");
  }
  for (const auto& [word, blame] : root["blame"].entries()) {
    m_blames[lower(word)] = blame.parsed(parse_enum<Blame>);
  }
  m_score_version = root["score_version"] ? root["score_version"].text() : "imported";
}

Csv TrialsMapping::open(const fs::path& path) const {
  std::vector<std::string> names;
  std::ranges::transform(m_columns, std::back_inserter(names),
                         [](const auto& entry) { return entry.second; });
  return {path, names};
}

std::string TrialsMapping::text(const Csv& table, const Csv::Row& row, const std::string& role) const {
  return m_columns.contains(role) ? table.text(row, m_columns.at(role)) : "";
}

bool TrialsMapping::flag(const Csv& table, const Csv::Row& row, const std::string& role) const {
  const std::string word = lower(text(table, row, role));
  const bool is_true = has(split("true 1 yes y pass passed", ' '), word);
  if (!is_true && !has(split("false 0 no n fail failed", ' '), word)) {
    table.refuse(row, fmt::format("{}: {} is neither true nor false", m_columns.at(role),
                                  in_quotes(text(table, row, role))));
  }
  return is_true;
}

Attempt TrialsMapping::attempt_of(const Csv& table, const Csv::Row& row) const {
  const auto number = [&](const std::string& role) {
    return m_columns.contains(role) ? table.number(row, m_columns.at(role)) : std::nullopt;
  };
  Attempt attempt{.cell = {text(table, row, "target"), text(table, row, "suite"),
                           text(table, row, "scenario"),
                           static_cast<int>(std::clamp(number("repetition").value_or(1), 0.0, 1e6))},
                  .state = Attempt::State::finished,
                  .model = text(table, row, "model"),
                  .engine = text(table, row, "engine"),
                  .passed = flag(table, row, "passed"),
                  .score = number("score"),
                  .score_version = m_score_version};
  if (attempt.cell.target.empty()) {
    attempt.cell.target = trim(attempt.model + " " + attempt.engine);
  }
  if (attempt.cell.target.empty() || attempt.cell.scenario.empty()) {
    table.refuse(row, "it names no target, or no scenario");
  }
  if (const std::string word = lower(text(table, row, "blame")); !attempt.passed) {
    const auto blame = m_blames.contains(word) ? m_blames.at(word) : enum_named<Blame>(word);
    if (!blame) {
      table.refuse(
          row, fmt::format("{}: the mapping has no blame for {}", m_columns.at("blame"), in_quotes(word)));
    }
    attempt.blame = blame == Blame::none ? Blame::undetermined : *blame;
    attempt.rule = "imported";
  }
  if (m_columns.contains("eligible") && flag(table, row, "eligible") == excludes(attempt.blame)) {
    if (excludes(attempt.blame) || !text(table, row, "blame").empty() || attempt.passed) {
      table.refuse(row, fmt::format("{} contradicts the outcome and its blame", m_columns.at("eligible")));
    }
    attempt.blame = Blame::infrastructure;
  }
  for (const std::string_view name : k_measures) {
    if (const std::string measure(name); const auto value = number(measure)) {
      attempt.measures[measure] = *value * (m_scales.contains(measure) ? m_scales.at(measure) : 1);
    }
  }
  return attempt;
}

Attempts TrialsMapping::read(const Csv& table) const {
  Attempts all;
  std::set<TrialCell> cells;
  std::map<std::string, std::string> spellings;
  for (const Csv::Row& row : table.rows()) {
    Attempt& attempt = all.emplace_back(attempt_of(table, row));
    attempt.number = static_cast<int>(all.size());
    // Names are compared without regard to letter case.
    for (std::string* name : {&attempt.cell.target, &attempt.cell.suite, &attempt.cell.scenario,
                              &attempt.model, &attempt.engine}) {
      *name = spellings.emplace(lower(*name), *name).first->second;
    }
    if (!cells.insert(attempt.cell).second) {
      table.refuse(row, fmt::format("an earlier row is also {}", in_quotes(attempt.cell.name())));
    }
  }
  return all;
}

} // namespace assay::features
