#include "features/outcome.hpp"

#include "features/defaults.hpp"
#include "features/profile_measure.hpp"

#include <fstream>

namespace assay::workflows {

namespace {

void append_to_ledger(report::Result& result, const fs::path& ledger) {
  std::string lines;
  for (const Row& row : result.rows) {
    if (row.id == "identity.profile") {
      const Facts& facts = result.arms.at(row.arm);
      lines += Json::object({{"time", result.header.started},
                             {"host", row.host},
                             {"server", arm_text(result.header.plan.arm(row.arm))},
                             {"engine", facts.engine}})
                   .update(row.data)
                   .update(Json::object({{"model", row.model},
                                         {"model_sha256", facts.weights.sha256},
                                         {"identity", report::identity_summary(facts.identity)},
                                         {"run", fs::absolute(result.folder).string()}}))
                   .dump() +
               "\n";
    }
  }
  const bool open_line =
      read_end_of_file(ledger, 1).value_or("").find_first_not_of('\n') != std::string::npos;
  fs::create_directories(ledger.parent_path());
  if (!(std::ofstream(ledger, std::ios::app | std::ios::binary)
        << (open_line ? "\n" : "") + lines << std::flush)) {
    throw Error("{}: cannot append to it", ledger.string());
  }
  result.notes.push_back(fmt::format("Its identity is now in {}.", ledger.filename().string()));
}

} // namespace

void act_on(report::Result& result) {
  const Plan& plan = result.header.plan;
  if (!plan.items.empty() && plan.items[0].tuning) {
    write_rule(*plan.items[0].tuning, result);
  }
  const auto step =
      std::ranges::find_if(plan.items, [](const Item& item) { return item.preflight.has_value(); });
  if (step == plan.items.end()) {
    return;
  }
  if (step->preflight->measuring) {
    write_profile(*step->preflight, result);
  } else if (!step->preflight->ledger.empty() && result.verdict == report::Verdict::pass) {
    append_to_ledger(result, fs::path(plan.directory) / step->preflight->ledger);
  }
}

} // namespace assay::workflows
