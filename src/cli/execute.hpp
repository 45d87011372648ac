#pragma once

// These helpers are shared by the verbs that run checks or show their results.

#include "cli/verb.hpp"
#include "features/run/reports.hpp"
#include "features/run/run.hpp"

namespace assay::cli {

/// Returns the folder that `--out` names, if it was given.
std::optional<fs::path> out_folder(const Arguments& arguments);

/// Runs the plan that `plan_for` makes from the run's folder. `source` is the plan's file, if it has one.
/// Returns the exit code.
int start_run(const std::string& command, const std::function<Plan(const fs::path&)>& plan_for,
              const Arguments& arguments, const fs::path& source = {});

/// Prints the plan if `--print-plan` was given, and otherwise runs it. Returns the exit code.
int start_run(const std::string& command, Plan plan, const Arguments& arguments);

/// Prints the report in the requested format, and returns its exit code.
int print_report(const report::Report& report, const Arguments& arguments);

/// Prints `text`, or under `--json` an object with these fields.
void print(const Arguments& arguments, std::string_view command, const Json& fields, std::string_view text);

} // namespace assay::cli
