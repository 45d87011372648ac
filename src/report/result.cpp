#include "report/result.hpp"

#include "checks/check.hpp"
#include "report/notes.hpp"

namespace assay::report {

Result result_of(const RunData& run) {
  Result result{.header = run.header,
                .folder = run.folder,
                .arms = run.arms,
                .complete = run.complete,
                .took = run.took};
  std::map<JobKey, Rows> verdicts;
  for (const Judged& judged : run.judged) {
    verdicts[{judged.item, judged.check}] = judged.rows;
  }
  const std::vector<Item>& items = result.header.plan.items;

  // Rows follow the order of the check table. A check that this version no longer has is kept, and comes
  // last.
  std::vector<JobKey> jobs;
  std::ranges::transform(verdicts, std::back_inserter(jobs), [](const auto& entry) { return entry.first; });
  std::ranges::stable_sort(jobs, {}, [](const JobKey& job) {
    const auto& all = checks::all_checks();
    return std::pair(job.item, std::ranges::find(all, job.check, &checks::Check::name) - all.begin());
  });

  for (const JobKey& job : jobs) {
    const Item& item = items.at(job.item);
    for (Row row : verdicts.at(job)) {
      row.item = item.name;
      row.step_index = job.item;
      row.step = item.step;
      // If a step names a check explicitly, its figures are shown even when it passes.
      row.notable |= row.status == Status::pass && has(item.checks, row.id);
      row.host = result.header.host["name"].text();
      row.against = row.arm.empty() ? item.base : row.against;
      row.arm = row.arm.empty() ? item.arm : row.arm;
      if (item.bench && item.bench->has_several_candidates() && !row.against.empty()) {
        row.step = row.arm;
      }
      row.model = result.arms.contains(row.arm) ? model_label(result.arms.at(row.arm)) : row.model;
      result.rows.push_back(std::move(row));
    }
  }
  for (std::size_t step = 0; step < items.size() && !result.complete; ++step) {
    const auto is_judged = [&](const checks::Check* check) {
      return verdicts.contains({step, std::string(check->name())});
    };
    if (!std::ranges::all_of(checks::checks_of(items[step]), is_judged)) {
      result.unfinished.push_back(items[step].name);
    }
  }
  conclude(result);
  result.notes = notes_on(result);
  return result;
}

int exit_code(Verdict verdict) {
  return std::array{0, 1, 3}.at(static_cast<std::size_t>(verdict));
}

Json identity_summary(const Identity& identity) {
  Json json = Json::object({{"route", identity.route},
                            {"executable", identity.executable.path},
                            {"executable_sha256", identity.executable.sha256}});
  for (const auto& [name, reading] : identity.readings) {
    json.set(name, reading.value);
  }
  Json files = Json::object();
  for (const auto& [name, file] : identity.pinnable()) {
    files.set(name, file.sha256);
  }
  return json.update(Json::object({{"libraries", files},
                                   {"toolchain", identity.toolchain},
                                   {"image", identity.image},
                                   {"devices", identity.devices}}));
}

} // namespace assay::report
