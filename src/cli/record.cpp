#include "cli/execute.hpp"
#include "cli/plan_flags.hpp"

namespace assay::cli {
namespace {

int run_record(const Arguments& arguments) {
  const ArmSpec arm = parse_arm("base", *arguments.get("ARM"));
  require_one_model(arguments, "a recording");
  Plan plan =
      for_each_model(plan_from_flags({arm}, Item{.arm = arm.name, .base = arm.name}, arguments), arguments);
  plan.items[0].skip.emplace_back("speed");
  return start_run("record", plan, arguments);
}

} // namespace

Verb record_verb() {
  return {"record", "Keep what a build does, as the baseline of later comparisons",
          "  assay record 'old/llama-server -m model.gguf' --out baseline\n"
          "  assay compare baseline 'new/llama-server -m model.gguf' --skip speed",
          with_plan_flags({{Kind::positional, "ARM", "ARM", "The engine"}, requests_flag()}), run_record};
}

} // namespace assay::cli
