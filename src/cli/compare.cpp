#include "cli/execute.hpp"
#include "cli/plan_flags.hpp"
#include "runner/recording.hpp"

namespace assay::cli {

namespace {

/// Copies the seed, depth and prompts from the recording, because it can answer only the same requests.
void follow_recording(const fs::path& folder, const Arguments& arguments, Plan& plan) {
  const runner::Recording recording(folder);
  const Plan& then = recording.plan();
  for (const auto& [flag, differs] :
       {std::pair("--seed", plan.seed != then.seed), {"--depth", plan.depth != then.depth}}) {
    if (arguments.has(flag) && differs) {
      throw UsageError("{}: the baseline was recorded with --seed {} --depth {}", flag, then.seed,
                       name_of(then.depth));
    }
  }
  // A twin could be compared with nothing if the recording has none.
  if (!then.arm(then.items[0].arm).mirror && plan.arms[1].launched()) {
    plan.arms[1].mirror = MirrorUse::none;
  }
  plan.seed = then.seed;
  plan.depth = then.depth;
  if (!arguments.has("--prompts")) {
    plan.items[0].prompts = then.items[0].prompts;
  }
  if (!plan.items[0].traffic) {
    plan.items[0].traffic = then.items[0].traffic;
  }
}

int run_compare(const Arguments& arguments) {
  const std::string base = *arguments.get("BASE");
  const bool is_recorded = Store::is_in(base);
  std::vector<ArmSpec> arms{is_recorded ? ArmSpec{.name = "base", .recording = base}
                                        : parse_arm("base", base),
                            parse_arm("new", *arguments.get("NEW"))};
  Item item{.arm = "new", .base = "base"};
  if (const auto control = arguments.get("--control")) {
    item.control = arms.emplace_back(parse_arm("control", *control)).name;
  }
  read_flag(arguments, "--parity", item.parity, parse_enum<ParityRule>);
  read_flag(arguments, "--margin", item.margin, parse_margin);
  read_flag(arguments, "--memory-margin", item.memory_margin, parse_margin);
  Plan plan = plan_from_flags(std::move(arms), std::move(item), arguments);
  if (is_recorded) {
    require_one_model(arguments, "a recorded baseline");
    follow_recording(base, arguments, plan);
  }
  return start_run("compare", for_each_model(std::move(plan), arguments), arguments);
}

} // namespace

Verb compare_verb() {
  return {"compare", "Did anything regress between two builds or settings?",
          "An arm is a command in quotes, or the URL of a running server:\n"
          "  assay compare 'old/llama-server -m model.gguf' 'new/llama-server -m model.gguf'\n"
          "  assay compare 'ollama serve' 'OLLAMA_FLASH_ATTENTION=1 ollama serve' --model smollm2",
          with_plan_flags({
              {Kind::positional, "BASE", "ARM", "The arm that you trust, or the folder of a run of it"},
              {Kind::positional, "NEW", "ARM", "The arm in question"},
              {Kind::value, "--parity", "noise|ties|exact", "What counts as the same answer (noise)"},
              {Kind::value, "--control", "ARM", "An arm that you trust to differ from BASE only by noise"},
              reference_flag(),
              requests_flag(),
              {Kind::value, "--margin", "PERCENT", "The loss of speed that is tolerated (5%)"},
              {Kind::value, "--memory-margin", "PERCENT", "The growth of memory that is tolerated (10%)"},
          }),
          run_compare};
}

} // namespace assay::cli
