#pragma once

// What the verbs that run checks, or show their results, have in common.

#include "cli/verb.hpp"
#include "features/run/reports.hpp"
#include "features/run/run.hpp"

namespace assay::cli {

/// Returns the folder that `--out` names, if it was given.
std::optional<fs::path> out_folder(const Arguments& arguments);

/// Begins a run of the plan that `plan_for` makes, given the run's folder. `source` is the file that it was
/// read from, if any. Returns the exit code.
int start_run(const std::string& command, const std::function<Plan(const fs::path&)>& plan_for,
              const Arguments& arguments, const fs::path& source = {});

/// Prints the plan, if that was asked for, or else begins a run of it. Returns the exit code.
int start_run(const std::string& command, Plan plan, const Arguments& arguments);

/// In the format that was asked for. Returns its exit code.
int print_report(const report::Report& report, const Arguments& arguments);

/// Prints `text`, or under `--json` an object with these fields.
void print(const Arguments& arguments, std::string_view command, const Json& fields, std::string_view text);

} // namespace assay::cli
