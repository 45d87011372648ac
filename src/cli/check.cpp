#include "cli/execute.hpp"
#include "cli/plan_flags.hpp"

namespace assay::cli {

namespace {

int run_check(const Arguments& arguments) {
  const ArmSpec arm = parse_arm("main", *arguments.get("ARM"));
  return start_run("check",
                   for_each_model(plan_from_flags({arm}, Item{.arm = arm.name}, arguments), arguments),
                   arguments);
}

} // namespace

Verb check_verb() {
  return {
      "check", "Is one engine right, and consistent with itself?",
      "An arm is a command in quotes, or the URL of a running server:\n"
      "  assay check 'llama-server -m model.gguf -c 2048'\n"
      "  assay check http://localhost:11434 --model smollm2",
      with_plan_flags({{Kind::positional, "ARM", "ARM", "The engine"}, reference_flag(), requests_flag()}),
      run_check};
}

} // namespace assay::cli
