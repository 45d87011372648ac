#include "cli/execute.hpp"

#include "checks/check.hpp"
#include "host/machine.hpp"
#include "report/formats.hpp"
#include "report/issues.hpp"
#include "runner/runner.hpp"
#include "util/interrupt.hpp"
#include "util/version.hpp"

#include <fmt/format.h>

#include <iostream>
#include <unistd.h>

namespace assay::cli {

namespace {

/// Making the folder is what claims its name, so runs that begin in the same second do not collide.
fs::path new_run_folder() {
  const std::string stem = "assay-runs/" + utc_now("%Y%m%d-%H%M%S");
  fs::path folder = stem;
  for (int n = 2; !fs::create_directories(folder); ++n) {
    folder = fmt::format("{}-{}", stem, n);
  }
  return folder;
}

} // namespace

int start_run(const std::string& command, Plan plan, const Arguments& arguments) {
  std::ranges::for_each(plan.items, checks::validate_selection);
  Environment environment;
  for (ArmSpec& arm : plan.arms) {
    environment.merge(extract_secrets(arm));
  }
  environment.merge(current_environment());
  if (arguments.has("--print-plan")) {
    const Json json =
        Json::object({{"schema", report::k_json_schema}, {"command", command}, {"plan", to_toml(plan)}});
    std::cout << (arguments.has("--json") ? json.dump(2) + "\n" : to_toml(plan));
    return 0;
  }

  runner::Fleet fleet(plan, environment);
  const auto out = arguments.get("--out");
  Store store(out ? fs::path(*out) : new_run_folder(),
              RunHeader{command, std::string(version()), utc_now("%Y-%m-%dT%H:%M:%SZ"),
                        host::describe_machine(), plan});
  write_file(store.folder() / "plan.toml", to_toml(plan));
  return finish_run(store, fleet, arguments);
}

int finish_run(Store& store, runner::Fleet& fleet, const Arguments& arguments) {
  catch_interrupts();
  try {
    runner::run(store, fleet);
  } catch (const Interrupted&) {
    std::cerr << "assay: interrupted\n";
  }
  fleet.unload_all();
  report::write_reports(report::read_result(store));
  return print_result(store, arguments);
}

int print_result(const Store& store, const Arguments& arguments) {
  const report::Result result = report::read_result(store);
  if (arguments.has("--json")) {
    std::cout << report::to_result_json(result).dump(2) << '\n';
  } else if (arguments.has("--markdown")) {
    std::cout << report::to_markdown(result);
  } else {
    std::cout << report::to_terminal(result, isatty(STDOUT_FILENO) != 0 &&
                                                 !current_environment().contains("NO_COLOR"));
  }
  return report::exit_code(result.verdict);
}

} // namespace assay::cli
