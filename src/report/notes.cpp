#include "report/notes.hpp"

#include "util/text.hpp"
#include "util/units.hpp"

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
  if (!lost.empty() && candidate.launched && base.engine == candidate.engine) {
    notes.push_back(fmt::format("The new arm does not load {}, which the baseline does.", join(lost, ", ")));
  }
}

void note_speed_design(const Rows& rows, std::vector<std::string>& notes) {
  const auto row = std::ranges::find_if(rows, [](const Row& r) { return r.data.has("interleaved"); });
  if (row == rows.end()) {
    return;
  }
  const bool launches = row->data["observation"].text() == "launch";
  notes.push_back(fmt::format(
      "Speed: {} of baseline, null and new, {}; each observation is {}.",
      count_of(row->data["rounds"].count().value_or(0), "round"),
      row->data["interleaved"].is_true() ? "alternating requests" : "one loaded at a time",
      launches ? "a fresh launch" : "a block of requests, so what varies between launches is not seen"));
}

} // namespace

std::string model_label(const Facts& facts) {
  const std::string& name = facts.weights.name.empty() ? facts.model : facts.weights.name;
  const bool is_path = name.starts_with('/') || name.starts_with('.') || name.ends_with(".gguf");
  return is_path && fs::path(name).has_filename() ? fs::path(name).filename().string() : name;
}

std::string arm_label(const Facts& facts) {
  return fmt::format("{}, {}", trim(facts.engine + " " + facts.version), model_label(facts));
}

std::vector<std::string> notes_on(const Result& result) {
  std::vector<std::string> notes;
  if (!result.header.plan.sections.empty()) {
    return notes;
  }
  for (const Item& item : result.header.plan.items) {
    if (result.arms.contains(item.base) && result.arms.contains(item.arm)) {
      note_weights(result.arms.at(item.base), result.arms.at(item.arm), notes);
      note_libraries(result.arms.at(item.base), result.arms.at(item.arm), notes);
    }
  }
  note_speed_design(result.rows, notes);
  return notes;
}

} // namespace assay::report
