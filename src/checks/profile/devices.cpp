#include "checks/profile/devices.hpp"

namespace assay::checks {

Row without_unproven_gpu(Row row, const Facts& facts) {
  const Identity& identity = facts.identity;
  const auto count = identity.readings.find("offloaded_layers");
  const bool is_counted = count != identity.readings.end() && count->second;
  const bool has_gpu =
      std::ranges::any_of(identity.devices, [](const std::string& name) { return name != "cpu"; });
  if (row.case_name == "devices" && row.status == Status::pass && facts.engine == "llama-server" && has_gpu &&
      !is_counted) {
    row.status = Status::skip;
    row.reason = "unobservable";
    row.summary += " is open, but no log says how much of the model is on it; start the server with -lv 4";
    row.notable = true;
  }
  return row;
}

} // namespace assay::checks
