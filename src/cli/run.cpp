#include "checks/check.hpp"
#include "cli/execute.hpp"
#include "cli/plan_flags.hpp"
#include "config/reading/fields.hpp"
#include "config/reading/plan_file.hpp"
#include "report/dry_run.hpp"
#include "system/machine.hpp"

#include <iostream>

namespace assay::cli {

namespace {

/// Returns the checks to skip. `--only` narrows each step by skipping every check that it does not name.
std::vector<std::string> skipped_by(const Arguments& arguments) {
  std::vector<std::string> skipped = check_names_in(arguments, "--skip");
  const std::vector<std::string> only = check_names_in(arguments, "--only");
  for (const std::string& id : checks::check_names()) {
    if (!only.empty() && contains(id, ".") && !selects(only, id)) {
      skipped.push_back(id);
    }
  }
  return skipped;
}

bool admit(Item& item, const Plan& plan, const Arguments& arguments) {
  checks::validate_selection(item, plan);
  std::ranges::copy(skipped_by(arguments), std::back_inserter(item.skip));
  std::ranges::copy(check_names_in(arguments, "--require"), std::back_inserter(item.require));
  return !checks::questions_of(item).empty();
}

Plan read(const fs::path& file, const fs::path& folder, const Arguments& arguments) {
  reading::ReadOptions given{
      .hardware = gate::detect_hardware(),
      .machine_name = host::machine_name(),
      .host = arguments.get("--host").value_or(""),
      .run_folder = fs::absolute(folder).lexically_normal(),
      .items = arguments.all("--item"),
      .skipped_items = arguments.all("--skip-item"),
      .check_names = checks::check_names(),
      .admit = [&](Item& item, const Plan& plan) { return admit(item, plan, arguments); }};
  read_flag(arguments, "--shard", given.shard, parse_shard);
  for (const char* flag : {"--only", "--skip", "--require"}) {
    checks::validate_names(check_names_in(arguments, flag));
  }
  for (const auto& [name, value] : pairs_in(arguments, "--set")) {
    given.variables[name] = value;
  }
  for (const std::string& text : arguments.all("--model")) {
    if (const auto arm = arm_prefix(text)) {
      given.models[*arm] = text.substr(arm->size() + 1);
    } else {
      given.variables["model"] = text;
    }
  }
  Plan plan = reading::read_plan(file, given);
  apply_run_flags(arguments, plan);
  return plan;
}

int run_plan(const Arguments& arguments) {
  if (arguments.has("--schema")) {
    std::cout << reading::plan_schema();
    return 0;
  }
  const auto file = arguments.get("PLAN");
  if (!file) {
    throw UsageError("name a plan; see assay run --help");
  }
  if (arguments.has("--dry-run")) {
    Plan plan = read(*file, arguments.get("--out").value_or("RUN"), arguments);
    features::take_out_secrets(plan);
    const Json work = report::dry_run_json(plan);
    print(arguments, "run", work, report::dry_run_text(work));
    return 0;
  }
  return start_run(
      "run", [&](const fs::path& folder) { return read(*file, folder, arguments); }, arguments, *file);
}

} // namespace

Verb run_verb() {
  return {"run", "Run a verification pass that is written down as a plan",
          "  assay run examples/llama-server.toml --set bin=build/bin --model model.gguf --skip-item 6\n"
          "  assay run pass.toml --item 3 --markdown",
          with_run_flags({
              {Kind::optional, "PLAN", "FILE", "The plan, in TOML"},
              {Kind::values, "--set", "NAME=VALUE", "A variable, over what the plan and its hosts say"},
              {Kind::values, "--model", "[ARM=]NAME",
               "The variable `model`, or the model that one arm is asked for"},
              {Kind::value, "--host", "NAME", "Take this machine to be that host of the plan"},
              {Kind::values, "--item", "NAME", "Run only this item, with those that it needs"},
              {Kind::values, "--skip-item", "NAME", "Leave this item out"},
              {Kind::value, "--shard", "I/N", "Run only this part of its items; `merge` joins the parts"},
              {Kind::flag, "--dry-run", "", "List the work and its launches, and run nothing"},
              {Kind::flag, "--schema", "", "Print the JSON Schema of plans"},
          }),
          run_plan};
}

} // namespace assay::cli
