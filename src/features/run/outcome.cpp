#include "features/run/outcome.hpp"

#include "features/profile/ledger.hpp"
#include "features/profile/measure.hpp"
#include "features/tune/defaults.hpp"

namespace assay::features {

void write_outcome(report::Result& result) {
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

} // namespace assay::features
