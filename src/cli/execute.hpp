#pragma once

// What the verbs that run checks, or show their results, have in common.

#include "cli/verb.hpp"
#include "runner/fleet.hpp"

namespace assay {
class Store;
}

namespace assay::cli {

/// Prints the plan, if that was asked for, or else begins a run of it. Returns the exit code.
int start_run(const std::string& command, Plan plan, const Arguments& arguments);

/// Runs what is left of the store's plan, writes the reports and prints the result. Returns the exit code.
int finish_run(Store& store, runner::Fleet& fleet, const Arguments& arguments);

/// Prints the store's result. Returns its exit code.
int print_result(const Store& store, const Arguments& arguments);

} // namespace assay::cli
