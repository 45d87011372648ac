// Joins the shards of a campaign into one record.
#include "features/merge/summary.hpp"
#include "report/trend.hpp"

namespace assay::features {
namespace {

void add_shard(const RunData& part, std::size_t number, bool is_mixed, CampaignRecord& whole) {
  const CampaignRecord& own = *part.campaign;
  const auto before = static_cast<int>(whole.attempts.size());
  for (Attempt attempt : own.attempts) {
    attempt.number += before;
    attempt.folder = attempt.folder.empty() ? "" : (part_folder("", number) / attempt.folder).string();
    attempt.hardware = is_mixed ? report::hardware_label(part.header.host) : "";
    if (attempt.log) {
      attempt.log->file = (part_folder("", number) / attempt.log->file).string();
    }
    whole.attempts.push_back(std::move(attempt));
  }
  for (Judgment judgment : own.judgments) {
    judgment.attempt += before;
    whole.judgments.push_back(std::move(judgment));
  }
  // A target that one shard could not admit is not admitted.
  for (const Admission& admission : own.admissions) {
    const auto known = std::ranges::find(whole.admissions, admission.target, &Admission::target);
    if (known == whole.admissions.end()) {
      whole.admissions.push_back(admission);
    } else if (!admission.admitted) {
      *known = admission;
    }
  }
  whole.notes.insert(whole.notes.end(), own.notes.begin(), own.notes.end());
  whole.stopped = whole.stopped.empty() ? own.stopped : whole.stopped;
}

void put_in_planned_order(CampaignRecord& record) {
  std::map<TrialCell, std::size_t> places;
  for (const TrialCell& cell : record.campaign.cells()) {
    places.emplace(cell, places.size());
  }
  std::ranges::stable_sort(record.attempts, {},
                           [&](const Attempt& own) { return std::pair(own.kind, places[own.cell]); });
  std::map<int, int> numbers;
  for (Attempt& attempt : record.attempts) {
    const int number = static_cast<int>(numbers.size()) + 1;
    numbers[std::exchange(attempt.number, number)] = number;
  }
  std::ranges::for_each(record.judgments,
                        [&](Judgment& judgment) { judgment.attempt = numbers[judgment.attempt]; });
}

} // namespace

std::optional<CampaignRecord> campaign_in(const RunData& run) {
  if (run.parts.empty() || !run.parts[0].campaign || run.parts[0].header.plan.shard.is_whole()) {
    return run.campaign;
  }
  const RunData& first = run.parts[0];
  const bool is_mixed = std::ranges::any_of(run.parts, [&](const RunData& part) {
    return report::hardware_label(part.header.host) != report::hardware_label(first.header.host);
  });
  CampaignRecord whole{.campaign = first.campaign->campaign, .earlier = first.campaign->earlier};
  for (std::size_t i = 0; i < run.parts.size(); ++i) {
    add_shard(run.parts[i], i + 1, is_mixed, whole);
  }
  put_in_planned_order(whole);
  return whole;
}

} // namespace assay::features
