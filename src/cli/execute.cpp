#include "cli/execute.hpp"

#include "checks/check.hpp"
#include "config/printing.hpp"
#include "features/run/finish.hpp"
#include "report/formats.hpp"

#include <iostream>

namespace assay::cli {

std::optional<fs::path> out_folder(const Arguments& arguments) {
  const auto out = arguments.get("--out");
  return out ? std::optional<fs::path>(*out) : std::nullopt;
}

int start_run(const std::string& command, const std::function<Plan(const fs::path&)>& plan_for,
              const Arguments& arguments, const fs::path& source) {
  features::Run run({.command = command, .plan_for = plan_for, .folder = out_folder(arguments)});
  run.write_plan_file(source);
  return print_report(features::finish_checks(run), arguments);
}

int start_run(const std::string& command, Plan plan, const Arguments& arguments) {
  for (Item& item : plan.items) {
    checks::validate_selection(item, plan);
  }
  if (!arguments.has("--print-plan")) {
    return start_run(command, [&](const fs::path&) { return plan; }, arguments);
  }
  features::take_out_secrets(plan);
  print(arguments, command, Json::object({{"plan", to_toml(plan)}}), to_toml(plan));
  return 0;
}

void print(const Arguments& arguments, std::string_view command, const Json& fields, std::string_view text) {
  const Json json = Json::object({{"schema", report::k_json_schema}, {"command", command}}).update(fields);
  std::cout << (arguments.has("--json") ? json.dump(2) + "\n" : text);
}

int print_report(const report::Report& report, const Arguments& arguments) {
  if (arguments.has("--json")) {
    std::cout << report.json.dump(2) << '\n';
  } else {
    std::cout << (arguments.has("--markdown") ? report.markdown : report.terminal);
  }
  return report::exit_code(report.verdict);
}

} // namespace assay::cli
