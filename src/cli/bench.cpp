#include "cli/execute.hpp"
#include "cli/load_flags.hpp"
#include "config/recorded.hpp"
#include "engines/command_line/output.hpp"

namespace assay::cli {

namespace {

constexpr std::size_t k_max_arms = 32;

/// `only_model` is the judged arm's model. It is not used if several models each have their own item.
void add_recorded(const Arguments& arguments, const std::string& only_model, Plan& plan) {
  RecordedColumns columns;
  std::string row;
  const std::map<std::string, std::string*> roles{
      {"key", &columns.key}, {"decode", &columns.decode}, {"prefill", &columns.prefill}, {"row", &row}};
  for (const auto& [role, name] : pairs_in(arguments, "--recorded-column")) {
    if (!roles.contains(lower(role))) {
      throw UsageError("--recorded-column: {} is not key, decode, prefill or row", in_quotes(role));
    }
    *roles.at(lower(role)) = name;
  }
  const std::vector<std::string> models = models_in(arguments).names;
  for (std::size_t place = 0; place < plan.items.size(); ++place) {
    Item& item = plan.items[place];
    std::string name = row.empty() ? engine::model_named_by(plan.arm(item.arm)) : row;
    if (name.empty()) {
      name = models.size() > 1 ? models.at(place) : only_model;
    }
    if (name.empty()) {
      throw UsageError("--recorded: arm {} names no model; give --model, or --recorded-column row=NAME",
                       item.arm);
    }
    item.recorded = read_recorded(*arguments.get("--recorded"), columns, name);
  }
}

int run_bench(const Arguments& arguments) {
  const std::vector<std::string> texts = arguments.all("ARM");
  if (texts.size() > k_max_arms) {
    throw UsageError("more than the limit of {} arms", k_max_arms);
  }
  Item item = timing_step(arguments);
  std::vector<ArmSpec> arms;
  for (const std::string& text : texts) {
    const std::string name =
        texts.size() == 1
            ? "main"
            : (arms.empty() ? "base" : (arms.size() == 1 ? "new" : fmt::format("new{}", arms.size())));
    arms.push_back(timed_arm(name, text, arguments));
    if (arms.size() > 2) {
      item.bench->others.push_back(name);
    }
  }
  item.base = arms.size() > 1 ? arms[0].name : "";
  item.arm = arms.at(arms.size() > 1 ? 1 : 0).name;
  Plan plan = plan_from_flags(std::move(arms), item, arguments);
  if (plan.items[0].only.empty()) {
    plan.items[0].only = {"speed"};
  }
  if (auto& traffic = plan.items[0].traffic; arguments.has("--keep-times") && traffic) {
    keep_times(*traffic);
  } else if (arguments.has("--keep-times")) {
    throw UsageError("--keep-times goes with --requests FILE");
  }
  for (const char* flag : {"--prompt-tokens", "--context-depth", "--benchmark"}) {
    if (plan.items[0].traffic && arguments.has(flag)) {
      throw UsageError("{} does not go with a log of requests, which have their own prompts", flag);
    }
  }
  const std::string only_model = plan.arm(item.arm).model;
  plan = for_each_model(std::move(plan), arguments);
  if (arguments.has("--recorded")) {
    add_recorded(arguments, only_model, plan);
  }
  return start_run("bench", std::move(plan), arguments);
}

} // namespace

Verb bench_verb() {
  return {
      "bench", "How fast is each arm, against the first and a null arm?",
      "  assay bench 'old/llama-server -m model.gguf' 'new/llama-server -m model.gguf' --concurrency 1,4\n"
      "  assay bench http://localhost:8000 --rate 2,8 --prompt-tokens 256,4096\n"
      "  assay bench 'old/llama-bench -m {model}' 'new/llama-bench -m {model}' --model a.gguf "
      "--control-model b.gguf",
      with_load_flags(
          {{Kind::positionals, "ARM", "ARM",
            "The arms, which are named base, new, new2 and so on; one alone is main"},
           {Kind::values, "--rate", "R,...", "Requests a second, at Poisson times, whatever the server does"},
           {Kind::flag, "--keep-times", "", "Send the requests of a log at the times at which they arrived"},
           {Kind::value, "--recorded", "CSV", "Also give ratios against the speeds in this file"},
           {Kind::values, "--recorded-column", "ROLE=NAME",
            "Its column for key (model), decode (decode_tok_s) or prefill, or the row to read"}}),
      run_bench};
}

} // namespace assay::cli
