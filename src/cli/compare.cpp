#include "cli/execute.hpp"
#include "cli/plan_flags.hpp"

namespace assay::cli {

namespace {

int run(const Arguments& arguments) {
  std::vector<ArmSpec> arms{parse_arm("base", *arguments.get("BASE")),
                            parse_arm("new", *arguments.get("NEW"))};
  Item item{.arm = "new", .base = "base"};
  if (const auto control = arguments.get("--control")) {
    item.control = arms.emplace_back(parse_arm("control", *control)).name;
  }
  read_flag(arguments, "--parity", item.parity, parse_enum<ParityRule>);
  read_flag(arguments, "--margin", item.margin, parse_margin);
  return start_run("compare", plan_from_flags(std::move(arms), std::move(item), arguments), arguments);
}

} // namespace

Verb compare_verb() {
  using Kind = Parameter::Kind;
  return {"compare", "Did anything regress between two builds or settings?",
          "An arm is a command in quotes, or the URL of a running server:\n"
          "  assay compare 'old/llama-server -m model.gguf' 'new/llama-server -m model.gguf'\n"
          "  assay compare 'ollama serve' 'OLLAMA_FLASH_ATTENTION=1 ollama serve' --model smollm2",
          with_plan_flags({
              {Kind::positional, "BASE", "ARM", "The arm that you trust"},
              {Kind::positional, "NEW", "ARM", "The arm in question"},
              {Kind::value, "--parity", "noise|ties|exact", "What counts as the same answer (noise)"},
              {Kind::value, "--control", "ARM", "An arm that you trust to differ from BASE only by noise"},
              reference_flag(),
              {Kind::value, "--margin", "PERCENT", "The loss of speed that is tolerated (5%)"},
          }),
          run};
}

} // namespace assay::cli
