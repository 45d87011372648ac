#include "checks/check.hpp"
#include "cli/execute.hpp"
#include "cli/plan_flags.hpp"
#include "config/arm.hpp"

namespace assay::cli {

namespace {

constexpr Seconds k_default_fuzz_budget{600};

int run_fuzz(const Arguments& arguments) {
  const auto candidate = arguments.get("NEW");
  std::vector<ArmSpec> arms{parse_arm(candidate ? "base" : "main", *arguments.get("ARM"))};
  Item item{.arm = "main", .fuzzing = Fuzzing{.until_budget = true}};
  if (candidate) {
    item.base = "base";
    item.arm = arms.emplace_back(parse_arm("new", *candidate)).name;
  }
  Plan plan = plan_from_flags(std::move(arms), std::move(item), arguments);
  if (plan.items[0].only.empty()) {
    plan.items[0].only = {checks::k_generated_selector};
    if (plan.items[0].traffic) {
      plan.items[0].only.emplace_back("traffic.prompts");
    }
  }
  plan.budget = plan.budget.value_or(k_default_fuzz_budget);
  read_flag(arguments, "--shard", plan.shard, parse_shard);
  require_one_model(arguments, "a search");
  return start_run("fuzz", for_each_model(std::move(plan), arguments), arguments);
}

} // namespace

Verb fuzz_verb() {
  return {"fuzz", "Search for bugs with generated episodes, until the budget ends",
          "  assay fuzz llama-server --budget 10m\n"
          "  assay fuzz 'old/llama-server -m model.gguf' 'new/llama-server -m model.gguf' --corpus findings",
          with_plan_flags({{Kind::positional, "ARM", "ARM", "The engine, or the baseline if NEW is given"},
                           {Kind::optional, "NEW", "ARM", "The arm in question; only its regressions fail"},
                           requests_flag(),
                           {Kind::value, "--shard", "I/N",
                            "Send only this part of the episodes; `merge` joins the parts"}}),
          run_fuzz};
}

} // namespace assay::cli
