#pragma once

// What the verbs that run checks, or show their results, have in common.

#include "cli/verb.hpp"
#include "report/report.hpp"
#include "runner/arm_pool.hpp"

namespace assay::cli {

/// That of `--out`, or else a new one that is named for the time.
fs::path new_run_folder(const Arguments& arguments);

RunHeader header_of(const std::string& command, const Plan& plan);

/// Moves the plan's secrets into the variables that it returns.
Environment take_out_secrets(Plan& plan);

/// Begins a run of the plan that `plan_for` makes, given the run's folder. `source` is the file that it was
/// read from, if any. Returns the exit code.
int start_run(const std::string& command, const std::function<Plan(const fs::path&)>& plan_for,
              const Arguments& arguments, const fs::path& source = {});

/// Prints the plan, if that was asked for, or else begins a run of it. Returns the exit code.
int start_run(const std::string& command, Plan plan, const Arguments& arguments);

/// Does the work, which an interrupt may cut short. An error, such as a full disk, gains the run's folder.
void work_on(const Store& store, const std::function<void()>& work);

/// Runs what is left of the store's plan, writes the reports and prints the result. Returns the exit code.
int finish_run(Store& store, runner::ArmPool& pool, const Arguments& arguments);

/// Whether a report for the terminal may have colours.
bool has_colour();

/// Writes the run's report.md and report.html.
void write_report(const report::Report& report, const RunData& run);

/// Reports the run in this folder anew, and writes that.
report::Report refresh_report(const fs::path& folder);

/// In the format that was asked for. Returns its exit code.
int print_report(const report::Report& report, const Arguments& arguments);

/// Prints `text`, or under `--json` an object with these fields.
void print(const Arguments& arguments, std::string_view command, const Json& fields, std::string_view text);

} // namespace assay::cli
