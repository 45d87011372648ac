#include "config/imported.hpp"

#include "base/csv.hpp"
#include "base/pattern.hpp"

namespace assay {

namespace {

using Round = std::map<std::string, const Csv::Row*>; ///< Maps an arm's lower-case name to its row.

struct Experiment {
  std::string model;
  std::string label;
  std::map<std::string, Round> rounds;
};

/// Returns a cell for use as a key. It drops a zero fraction, as a spreadsheet may turn 512 into 512.0.
std::string key_in(const Csv& table, const Csv::Row& row, const std::string& column) {
  const std::string text = column.empty() ? "" : table.text(row, column);
  const auto number = parse_number(replace_all(text, ",", "."));
  return number && (text.ends_with(".0") || text.ends_with(",0") || text.ends_with(".00"))
             ? fmt::format("{}", *number)
             : text;
}

std::vector<Experiment> experiments_in(const Csv& table, const RoundsLayout& layout,
                                       std::vector<std::string>& arms) {
  std::vector<Experiment> experiments;
  std::map<std::string, std::size_t> places;
  for (const Csv::Row& row : table.rows()) {
    std::vector<std::string> labels;
    labels.reserve(layout.groups.size());
    for (const std::string& column : layout.groups) {
      labels.push_back(fmt::format("{} {}", column, key_in(table, row, column)));
    }
    const Experiment own{key_in(table, row, layout.model), join(labels, ", ")};
    const auto [place, is_new] = places.emplace(lower(own.model + "\n" + own.label), experiments.size());
    Experiment& experiment = is_new ? experiments.emplace_back(own) : experiments[place->second];
    const std::string arm = lower(table.text(row, layout.arm));
    const std::string round = lower(key_in(table, row, layout.round));
    if (arm.empty() || round.empty()) {
      table.refuse(row, "the row names no arm or no round");
    }
    if (const auto [earlier, added] = experiment.rounds[round].emplace(arm, &row); !added) {
      table.refuse(row, fmt::format("line {} already has arm {} in round {}; name the columns that tell them "
                                    "apart with --column model=NAME "
                                    "and --column group=NAME",
                                    earlier->second->line, in_quotes(arm), in_quotes(round)));
    }
    if (!has(arms, arm)) {
      arms.push_back(arm);
    }
    if (constexpr std::size_t max_arms = 64; arms.size() > max_arms) {
      table.refuse(row, fmt::format("more than the limit of {} arms", max_arms));
    }
  }
  return experiments;
}

/// An unknown status is an error, because silently dropping its round could hide a loss.
bool succeeded(const Csv& table, const RoundsLayout& layout, const Csv::Row& row) {
  static const Pattern success(Pattern::whole("(?i)ok|pass|passed|success|succeeded"));
  static const Pattern failure(
      R"((?i)\A(fail|failed|failure|error|crash|crashed|timeout|timed[ _-]out|oom|killed|skip|skipped)(?![a-z]))");
  if (layout.status.empty()) {
    return true;
  }
  const std::string status = table.text(row, layout.status);
  const auto is_blank = [&](const auto& metric) { return table.text(row, metric.second).empty(); };
  if (failure.is_in(status) || (status.empty() && std::ranges::all_of(layout.metrics, is_blank))) {
    return false;
  }
  if (!success.is_in(status)) {
    table.refuse(
        row,
        fmt::format(
            R"({}: {} is not a known status; write "ok" if the round counts, or "failed" if it does not)",
            layout.status, in_quotes(status)));
  }
  return true;
}

/// Returns the metric as a speed, so that higher is faster.
std::optional<double> speed_in(const Csv& table, const RoundsLayout& layout, const Round& round,
                               const std::string& arm, const std::string& metric) {
  const auto row = round.find(lower(arm));
  if (row == round.end() || !succeeded(table, layout, *row->second)) {
    return std::nullopt;
  }
  const auto value = table.number(*row->second, layout.metrics.at(metric));
  if (value && *value <= 0) {
    table.refuse(*row->second, fmt::format("{} is not above zero; leave the cell empty if the run failed",
                                           layout.metrics.at(metric)));
  }
  return value && metric == "ttft" ? 1000 / *value : value;
}

} // namespace

std::vector<ImportedSeries> read_rounds(const fs::path& file, const RoundsLayout& layout) {
  std::vector<std::string> columns = layout.groups;
  columns.insert(columns.end(), {layout.arm, layout.round, layout.model, layout.status});
  std::ranges::transform(layout.metrics, std::back_inserter(columns),
                         [](const auto& entry) { return entry.second; });
  std::erase(columns, "");
  const Csv table(file, columns);
  std::vector<std::string> arms;
  const std::vector<Experiment> experiments = experiments_in(table, layout, arms);
  std::vector<std::string> named = layout.candidates;
  named.insert(named.end(), {layout.base, layout.null});
  for (const std::string& name : named) {
    if (!name.empty() && !has(arms, lower(name))) {
      throw UsageError("{}: no row has the arm {}{}", file.string(), in_quotes(name),
                       arms.empty() ? "" : suggestion(name, arms));
    }
  }
  std::erase_if(
      arms, [&](const std::string& arm) { return arm == lower(layout.base) || arm == lower(layout.null); });
  const std::vector<std::string>& candidates = layout.candidates.empty() ? arms : layout.candidates;
  if (candidates.empty()) {
    throw UsageError("{}: it has no arm to hold against {}", file.string(), in_quotes(layout.base));
  }

  std::vector<ImportedSeries> all;
  for (const Experiment& experiment : experiments) {
    for (const std::string& arm : candidates) {
      for (const auto& entry : layout.metrics) {
        ImportedSeries& series = all.emplace_back(
            ImportedSeries{experiment.model, experiment.label, entry.first, layout.base, arm});
        for (const auto& numbered : experiment.rounds) {
          const auto speed = [&](const std::string& name) {
            return speed_in(table, layout, numbered.second, name, entry.first);
          };
          const auto base = speed(layout.base);
          const auto candidate = speed(arm);
          const auto null = layout.null.empty() ? std::nullopt : speed(layout.null);
          if (!base || !candidate || (!layout.null.empty() && !null)) {
            ++series.left_out;
            continue;
          }
          series.base.push_back(*base);
          series.candidate.push_back(*candidate);
          if (null) {
            series.null.push_back(*null);
          }
        }
      }
    }
  }
  return all;
}

} // namespace assay
