#include "features/profile/matrix.hpp"

#include "checks/blocking.hpp"
#include "checks/check.hpp"
#include "protocol/check_ids.hpp"
#include "report/lines.hpp"

namespace assay::features {

namespace {

struct Column {
  std::map<std::string, Rows> by_model;
  std::map<std::string, bool> complete;
  std::map<std::string, std::string> runs;
};

/// These are ordered from worst to best.
const std::vector<std::string> k_words{"FAIL",    "ERROR",        "OPEN", "known issue", "unresolved", "pass",
                                       "carried", "unobservable", "skip", "n/a",         "not run"};

std::string word_for(const Row& row) {
  if (checks::fails_the_run(row)) {
    return "FAIL";
  }
  if (row.status == Status::fail && !row.blocking) {
    return "known issue";
  }
  if (row.blocking) {
    return row.status == Status::error ? "ERROR" : "OPEN";
  }
  if (row.reason == "not_applicable") {
    return "n/a";
  }
  return row.reason == "carried" || row.reason == "unobservable" ? row.reason
                                                                 : std::string(name_of(row.status));
}

std::string cell_of(const Column& column, const std::string& id) {
  auto worst = k_words.end() - 1;
  for (const auto& [model, rows] : column.by_model) {
    for (const Row& row : rows) {
      worst = row.id == id ? std::min(worst, std::ranges::find(k_words, word_for(row))) : worst;
    }
  }
  return *worst;
}

void add_run(const report::Result& result, std::map<std::pair<std::string, std::string>, Column>& columns) {
  const std::vector<Item>& items = result.header.plan.items;
  bool any = false;
  for (std::size_t step = 0; step < items.size(); ++step) {
    if (!items[step].preflight || items[step].preflight->measuring) {
      continue;
    }
    any = true;
    Rows rows;
    std::ranges::copy_if(result.rows, std::back_inserter(rows), [&](const Row& row) {
      return row.step_index == step && row.id != check_id::k_item;
    });
    const auto own = std::ranges::find(rows, check_id::k_profile, &Row::id);
    const Preflight& preflight = *items[step].preflight;
    const Json data = own != rows.end()
                          ? own->data
                          : Json::object({{"platform", preflight.platform.empty() ? preflight.host_platform
                                                                                  : preflight.platform}});
    Column& column = columns[{data["platform"].text(), data["version"].text()}];
    const std::string model = rows.empty() ? "" : rows[0].model;
    column.by_model[model] = rows;
    column.complete[model] = result.complete;
    column.runs[model] = result.folder.string();
  }
  if (!any) {
    throw UsageError("{}: it is a run of {}; several runs make a matrix only if all are preflights",
                     result.folder.string(), result.header.command);
  }
}

} // namespace

ReleaseMatrix release_matrix(std::vector<report::Result> results) {
  std::ranges::stable_sort(results, {}, [](const report::Result& result) { return result.header.started; });
  std::map<std::pair<std::string, std::string>, Column> columns;
  std::ranges::for_each(results, [&](const report::Result& result) { add_run(result, columns); });

  ReleaseMatrix matrix{.table = {{"platform"}, {"version"}, {"verdict"}}, .json = Json::array()};
  const Item all{.arm = "any", .preflight = Preflight()};
  for (const std::string& id : checks::questions_of(all)) {
    if (selects(preflight_checks(), id) || std::ranges::any_of(columns, [&](const auto& entry) {
          return cell_of(entry.second, id) != "not run";
        })) {
      matrix.table.push_back({id});
    }
  }
  std::size_t passing = 0;
  for (const auto& [key, column] : columns) {
    Json cells = Json::object();
    report::Verdict verdict =
        std::ranges::all_of(column.complete, [](const auto& entry) { return entry.second; })
            ? report::Verdict::pass
            : report::Verdict::unresolved;
    for (auto row = matrix.table.begin() + 3; row != matrix.table.end(); ++row) {
      const std::string word = row->emplace_back(cell_of(column, row->front()));
      cells.set(row->front(), lower(word));
      verdict = word == "FAIL" ? report::Verdict::fail
                               : ((word == "ERROR" || word == "OPEN") && verdict == report::Verdict::pass
                                      ? report::Verdict::unresolved
                                      : verdict);
    }
    matrix.table[0].push_back(key.first);
    matrix.table[1].push_back(key.second);
    matrix.table[2].push_back(report::verdict_word(verdict));
    matrix.json.push(Json::object({{"platform", key.first},
                                   {"version", key.second},
                                   {"verdict", name_of(verdict)},
                                   {"runs", to_json(column.runs)},
                                   {"checks", cells}}));
    passing += verdict == report::Verdict::pass ? 1 : 0;
    matrix.verdict = matrix.verdict == report::Verdict::fail || verdict == report::Verdict::pass
                         ? matrix.verdict
                         : verdict;
  }
  matrix.headline = fmt::format("{} of {} passed", passing, count_of(columns.size(), "build"));
  return matrix;
}

} // namespace assay::features
