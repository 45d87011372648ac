#include "cli/execute.hpp"

#include "base/interrupt.hpp"
#include "base/version.hpp"
#include "checks/check.hpp"
#include "config/printing.hpp"
#include "config/withholder.hpp"
#include "features/outcome.hpp"
#include "report/formats.hpp"
#include "report/issues.hpp"
#include "report/page/page.hpp"
#include "runner/runner.hpp"
#include "system/machine.hpp"

#include <fmt/format.h>

#include <iostream>
#include <ranges>
#include <unistd.h>

namespace assay::cli {

namespace {

std::string folder_for_now() {
  return "assay-runs/" + utc_now("%Y%m%d-%H%M%S");
}

bool has_keys_in_a_plan_file(const Item& item) {
  return !item.tuning && (!item.bench || item.bench->imported.empty());
}

/// Making the folder is what claims its name, so runs that begin in the same second do not collide.
fs::path claim_run_folder(const std::string& stem) {
  fs::path folder = stem;
  for (int n = 2; !fs::create_directories(folder); ++n) {
    folder = fmt::format("{}-{}", stem, n);
  }
  return folder;
}

} // namespace

fs::path new_run_folder(const Arguments& arguments) {
  const auto out = arguments.get("--out");
  return out ? fs::path(*out) : claim_run_folder(folder_for_now());
}

RunHeader header_of(const std::string& command, const Plan& plan) {
  Environment account = current_environment();
  std::erase_if(account, [](const auto& entry) {
    return !has(std::array{"USER", "LOGNAME", "HOME", "TMPDIR"}, entry.first);
  });
  return {command, std::string(version()), utc_now(), host::describe_machine(), plan, account};
}

Environment take_out_secrets(Plan& plan) {
  Environment secrets;
  for (ArmSpec& arm : plan.arms) {
    secrets.merge(extract_secrets(arm));
  }
  for (std::size_t step = 0; step < plan.items.size(); ++step) {
    if (auto& command = plan.items[step].command) {
      command->command.name = fmt::format("step-{}", step + 1);
      const Environment own = extract_secrets(command->command);
      for (const auto& [name, value] : own) {
        secrets[name] = value;
        plan.items[step].step = replace_all(plan.items[step].step, value, "***");
      }
      if (!own.empty()) {
        relabel_chore(plan.items[step]);
      }
    }
  }
  return secrets;
}

int start_run(const std::string& command, const std::function<Plan(const fs::path&)>& plan_for,
              const Arguments& arguments, const fs::path& source) {
  const auto out = arguments.get("--out");
  fs::path folder = out.value_or(folder_for_now());
  Plan plan = plan_for(folder);
  Environment environment = take_out_secrets(plan);
  RevealedArm hidden;
  std::ranges::copy(environment | std::views::values, std::back_inserter(hidden.secrets));
  environment.merge(current_environment());
  // What is wrong with an arm is said before there is a folder to leave behind.
  std::optional<runner::ArmPool> pool(std::in_place, plan, environment);
  if (const fs::path claimed = out ? folder : claim_run_folder(folder); claimed != folder) {
    folder = claimed;
    plan = plan_for(folder);
    take_out_secrets(plan);
    pool.emplace(plan, environment);
  }
  Store store(folder, header_of(command, plan));
  if (std::ranges::all_of(plan.items, has_keys_in_a_plan_file)) {
    write_file(folder / "plan.toml",
               source.empty() ? to_toml(plan) : hidden.redact(read_file_or_empty(source)));
  }
  return finish_run(store, *pool, arguments);
}

int start_run(const std::string& command, Plan plan, const Arguments& arguments) {
  for (Item& item : plan.items) {
    checks::validate_selection(item, plan);
  }
  if (!arguments.has("--print-plan")) {
    return start_run(command, [&](const fs::path&) { return plan; }, arguments);
  }
  take_out_secrets(plan);
  print(arguments, command, Json::object({{"plan", to_toml(plan)}}), to_toml(plan));
  return 0;
}

void print(const Arguments& arguments, std::string_view command, const Json& fields, std::string_view text) {
  const Json json = Json::object({{"schema", report::k_json_schema}, {"command", command}}).update(fields);
  std::cout << (arguments.has("--json") ? json.dump(2) + "\n" : text);
}

void work_on(const Store& store, const std::function<void()>& work) {
  catch_interrupts();
  try {
    work();
  } catch (const Interrupted&) {
    std::cerr << "assay: interrupted\n";
  } catch (const UsageError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw Error("{}: {}; what was done is kept, and `assay resume` goes on from there",
                store.folder().string(), error.what());
  }
}

int finish_run(Store& store, runner::ArmPool& pool, const Arguments& arguments) {
  work_on(store, [&] { runner::run(store, pool); });

  const RunData run = read_run(store.folder());
  report::Result result = report::result_of(run);
  workflows::act_on(result);
  report::write_issues(result);
  const report::Report report = report::report_of(result, has_colour());
  write_report(report, run);
  return print_report(report, arguments);
}

bool has_colour() {
  return isatty(STDOUT_FILENO) != 0 && !current_environment().contains("NO_COLOR");
}

void write_report(const report::Report& report, const RunData& run) {
  write_file(fs::path(run.folder) / "report.md", report.markdown);
  write_file(fs::path(run.folder) / "report.html", report::to_page(report, &run));
}

report::Report refresh_report(const fs::path& folder) {
  const RunData run = read_run(folder);
  report::Report report = report::report_of(run, has_colour());
  write_report(report, run);
  return report;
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
