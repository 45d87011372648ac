#include "features/campaign/derive.hpp"

#include "base/hash.hpp"
#include "base/mapping.hpp"
#include "base/pattern.hpp"
#include "base/stats/summary.hpp"
#include "features/merge/summary.hpp"
#include <set>

namespace assay::features {
namespace {

/// Holds the part of a log that belongs to one trial or one launch.
struct Source {
  std::string group;
  std::string name;
  std::optional<LogSpan> span;
};

std::vector<Source> sources_in(const RunData& run, bool by_trial) {
  std::vector<Source> sources;
  for (const Attempt& attempt : by_trial ? run.campaign->attempts : Attempts()) {
    if (attempt.is_trial()) {
      sources.push_back({attempt.cell.target, attempt.cell.name(), attempt.log});
    }
  }
  const fs::path logs = fs::path(run.folder) / "logs";
  if (!by_trial && fs::is_directory(logs)) {
    for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(logs), {})) {
      const std::string stem = file.stem().string();
      const std::string name = "logs/" + file.filename().string();
      sources.push_back({stem.substr(0, stem.rfind('-')), name,
                         LogSpan{name, 0, static_cast<std::int64_t>(fs::file_size(file))}});
    }
  }
  return sources;
}

bool knows_trials_logs(const RunData& run) {
  return run.campaign &&
         std::ranges::any_of(run.campaign->attempts, [](const Attempt& own) { return own.log.has_value(); });
}

class Recovery {
public:
  explicit Recovery(const Derivation& wanted) : m_pattern(wanted.pattern) {}

  void read(const fs::path& root, const Source& source) {
    Group& group = m_groups[source.group];
    ++group.total;
    if (!source.span || !fs::is_regular_file(root / source.span->file)) {
      return;
    }
    const auto& [file, begin, end] = *source.span;
    const Mapping log(root / file);
    if (!m_hashes.contains(file)) {
      m_hashes[file] = sha256(log.bytes());
    }
    const std::string_view text =
        log.bytes().substr(0, end).substr(std::min<std::size_t>(begin, log.bytes().size()));
    stats::Sample values;
    for (const Pattern::Match& match : m_pattern.find_all(text)) {
      const auto value = parse_number(trim(match.captured));
      if (!value) {
        throw UsageError(
            "{}:{}: the pattern captures {}, which is no number; put a group around just the number",
            (root / file).string(), 1 + std::ranges::count(log.bytes().substr(0, begin + match.begin), '\n'),
            in_quotes(match.captured));
      }
      values.push_back(*value);
    }
    if (!values.empty()) {
      group.observations += values.size();
      m_values.push(Json::object({{"of", source.name},
                                  {"median", group.medians.emplace_back(stats::median(values))},
                                  {"observations", values.size()}}));
    }
  }

  Json figure(const char* units) const {
    Json groups = Json::array();
    std::size_t total = 0;
    for (const auto& [name, own] : m_groups) {
      total += own.total;
      groups.push(Json::object({{"name", name},
                                {"median", own.medians.empty() ? Json() : Json(stats::median(own.medians))},
                                {"observations", own.observations},
                                {"available", own.medians.size()},
                                {"total", own.total}}));
    }
    return Json::object(
        {{"coverage",
          Json::object({{"available", m_values.items().size()}, {"total", total}, {"of", units}})},
         {"groups", groups},
         {"values", m_values},
         {"sources", to_json(m_hashes)}});
  }

private:
  struct Group {
    stats::Sample medians;
    std::size_t observations = 0;
    std::size_t total = 0;
  };

  Pattern m_pattern;
  std::map<std::string, Group> m_groups;
  std::map<std::string, std::string> m_hashes;
  Json m_values = Json::array();
};

} // namespace

Json derive(const RunData& run, const Derivation& wanted) {
  Recovery recovery(wanted);
  const bool by_trial =
      run.parts.empty() ? knows_trials_logs(run) : std::ranges::all_of(run.parts, knows_trials_logs);
  for (const Source& source : run.parts.empty() ? sources_in(run, by_trial) : std::vector<Source>()) {
    recovery.read(run.folder, source);
  }
  for (std::size_t i = 0; i < run.parts.size(); ++i) {
    for (Source source : sources_in(run.parts[i], by_trial)) {
      source.group += " on " + host_of(run.parts[i]);
      if (source.span) {
        source.span->file = (part_folder("", i + 1) / source.span->file).string();
      }
      recovery.read(run.folder, source);
    }
  }
  const Json figure = recovery.figure(by_trial ? "trials" : "logs");
  if (figure["values"].items().empty()) {
    throw UsageError("--pattern: it matches nothing in the {} of {}",
                     count_of(figure["sources"].members().size(), "log"), run.folder);
  }
  return Json::object({{"name", wanted.name},
                       {"label", "derived"},
                       {"unit", wanted.unit},
                       {"pattern", wanted.pattern},
                       {"written", utc_now()}})
      .update(figure);
}

report::Blocks derived_blocks(const std::vector<Json>& derived) {
  report::Blocks blocks;
  for (const Json& figure : derived) {
    const std::string units = figure["coverage"]["of"].text();
    const auto share = [&](const Json& own) {
      return fmt::format("{} of {} {}", own["available"].dump(), own["total"].dump(), units);
    };
    report::Table table{
        {"", std::string(trim("median " + figure["unit"].text())), "observations", "coverage"}};
    for (const Json& group : figure["groups"].items()) {
      table.push_back({group["name"].text(), report::figure_text(group["median"]),
                       group["observations"].dump(), share(group)});
    }
    blocks.push_back(
        {figure["name"].text() + ", derived from the logs afterwards",
         {fmt::format(
             "Found by {} in {} on {}. Each value is a median of medians, and no verdict rests on it.",
             figure["pattern"].text(), share(figure["coverage"]), figure["written"].text())},
         std::move(table)});
  }
  return blocks;
}

} // namespace assay::features
