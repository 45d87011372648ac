#include "report/notes.hpp"

#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "checks/profile/expected.hpp"
#include "protocol/check_ids.hpp"

#include <fmt/format.h>

namespace assay::report {

namespace {

std::string weights_label(const Facts& facts) {
  const Weights& weights = facts.weights;
  if (!weights.sha256.empty()) {
    return fmt::format("{} (sha256 {})", model_label(facts), weights.sha256.substr(0, 12));
  }
  return model_label(facts) + (weights.bytes ? fmt::format(" ({})", format_bytes(*weights.bytes)) : "");
}

void note_weights(const Facts& base, const Facts& candidate, std::vector<std::string>& notes) {
  const Weights& a = base.weights;
  const Weights& b = candidate.weights;
  const bool hashed = !a.sha256.empty() && !b.sha256.empty();
  const bool sizes_differ =
      base.engine == "llama-server" && candidate.engine == base.engine && a.bytes != b.bytes;
  if (hashed ? a.sha256 != b.sha256 : sizes_differ || a.name != b.name) {
    notes.push_back(fmt::format("The weights {}: {} against {}. That neither fails nor excuses anything.",
                                hashed || sizes_differ ? "differ" : "differ in name, and were not hashed",
                                weights_label(base), weights_label(candidate)));
  }
}

void note_libraries(const Facts& base, const Facts& candidate, std::vector<std::string>& notes) {
  std::vector<std::string> lost;
  std::ranges::set_difference(base.libraries, candidate.libraries, std::back_inserter(lost));
  if (!lost.empty() && candidate.identity.is_seen() && base.engine == candidate.engine) {
    notes.push_back(fmt::format("The new arm does not load {}, which the baseline does.", join(lost, ", ")));
  }
}

void note_differences(const Result& result, const Item& item, std::vector<std::string>& notes) {
  const Facts& base = result.arms.at(item.base);
  const Facts& candidate = result.arms.at(item.arm);
  const ArmSpec& a = result.header.plan.arm(item.base);
  const ArmSpec& b = result.header.plan.arm(item.arm);
  // Older runs recorded no identity, so their differences are unknown.
  if (base.identity.route.empty() && base.engine != k_generator_engine && base.engine != k_benchmark_engine) {
    return;
  }
  std::vector<std::string> found = differences(base, candidate);
  if (base.libraries != candidate.libraries && base.identity.is_seen() && candidate.identity.is_seen()) {
    found.emplace_back("the libraries loaded");
  }
  const auto flags = [](const ArmSpec& arm) {
    return join_words({arm.command.begin() + (arm.launched() ? 1 : 0), arm.command.end()});
  };
  if (a.launched() && b.launched() && flags(a) != flags(b)) {
    found.emplace_back("flags");
  }
  if (a.launched() && b.launched() && (a.env != b.env || a.unset != b.unset)) {
    found.emplace_back("variables");
  }
  if (!found.empty()) {
    notes.push_back(fmt::format("The arms differ in: {}.", join(found, ", ")));
  } else if (base.identity.is_seen() && candidate.identity.is_seen()) {
    notes.push_back(fmt::format("Nothing differs between the arms: their executable, libraries and model{} "
                                "are the same. If that is a surprise, the build is stale.",
                                a.launched() && b.launched() ? ", flags and variables" : ""));
  } else if (!base.executable_sha256.empty() && base.identity.route.empty()) {
    notes.emplace_back("Nothing differs between the arms' executables, flags and variables. If that is a "
                       "surprise, the build is stale.");
  } else {
    notes.emplace_back("Nothing that can be seen from here differs between the arms.");
  }
}

/// Notes the shipped code and the profile's models that a preflight did not exercise.
void note_coverage(const Result& result, std::vector<std::string>& notes) {
  const Item& item = result.header.plan.items.at(0);
  if (!item.preflight || result.arms.empty()) {
    return;
  }
  std::vector<std::string> payloads = result.arms.begin()->second.identity.unexercised;
  const auto own = std::ranges::find(result.rows, check_id::k_profile, &Row::id);
  const auto& profiles = item.preflight->file.profiles;
  const auto profile = std::ranges::find(
      profiles, own == result.rows.end() ? "" : own->data["profile"].text(), &Profile::name);
  std::vector<std::string> models;
  for (const auto& entry : profile == profiles.end() || item.preflight->measuring
                               ? std::map<std::string, ModelProfile>()
                               : profile->models) {
    models.push_back(entry.first);
  }
  for (const auto& entry : result.arms) {
    std::erase_if(payloads,
                  [&](const std::string& name) { return !has(entry.second.identity.unexercised, name); });
    std::erase_if(models, [&](const std::string& name) {
      return checks::model_in(*profile, entry.second) == &profile->models.at(name);
    });
  }
  if (!payloads.empty()) {
    notes.push_back(fmt::format("Shipped, but exercised by no model here: {}.", join(payloads, ", ")));
  }
  if (!models.empty()) {
    notes.push_back(fmt::format("In the profile, but not run: {}.", join(models, ", ")));
  }
}

/// Says what the generated episodes covered, and what had to be left for want of a mirror.
void note_search(const Rows& rows, std::vector<std::string>& notes) {
  std::vector<std::string> left;
  std::string why;
  for (const Row& row : rows) {
    if (row.id == check_id::k_search && row.data.has("feature_pairs")) {
      notes.push_back(row.details.at(0));
    }
    if (row.reason == "no_mirror" && !has(left, row.id)) {
      left.push_back(row.id);
      why = row.summary;
    }
  }
  if (!left.empty()) {
    notes.push_back(fmt::format("Left out: {}. Why: {}.", join(left, ", "), why));
  }
}

void note_speed_design(const Rows& rows, bool has_heat, std::vector<std::string>& notes) {
  // A metric that is settled early has fewer rounds than the run.
  const auto row = std::ranges::max_element(rows, {}, [](const Row& r) {
    return r.data["interleaved"].is_null() ? -1 : r.data["rounds"].count().value_or(0);
  });
  if (row == rows.end() || row->data["interleaved"].is_null()) {
    return;
  }
  const bool launches = row->data["observation"].text() == "launch";
  notes.push_back(fmt::format(
      "Speed: up to {} of {}, {}; each observation is {}.",
      count_of(row->data["rounds"].count().value_or(0), "round"),
      row->against.empty() ? "the arm and a second copy"
                           : "the baseline, a second copy of it and the new arm",
      row->data["interleaved"].is_true() ? "alternating requests" : "one loaded at a time",
      launches ? "a fresh launch" : "a block of requests, so what varies between launches is not seen"));
  if (const int disturbed = row->data["disturbed_rounds"].count().value_or(0); disturbed > 0) {
    notes.push_back(fmt::format("Other work on this machine{} disturbed {} of them.",
                                has_heat ? ", or its heat," : "", disturbed));
  }
}

} // namespace

std::string arm_label(const Facts& facts) {
  return fmt::format("{}, {}", trim(facts.engine + " " + facts.version), model_label(facts));
}

std::vector<std::string> notes_on(const Result& result) {
  std::vector<std::string> notes;
  if (!result.header.plan.sections.empty()) {
    return notes;
  }
  for (const Item& item : result.header.plan.items) {
    if (result.arms.contains(item.base) && result.arms.contains(item.arm) &&
        !(item.bench && item.bench->has_several_candidates()) && &item == result.header.plan.items.data()) {
      note_differences(result, item, notes);
      note_weights(result.arms.at(item.base), result.arms.at(item.arm), notes);
      note_libraries(result.arms.at(item.base), result.arms.at(item.arm), notes);
    }
  }
  note_coverage(result, notes);
  note_search(result.rows, notes);
  note_speed_design(result.rows, result.header.host["power"].has("thermal_pressure"), notes);
  return notes;
}

} // namespace assay::report
