#include "config/printing.hpp"

#include "base/shell.hpp"
#include "config/toml_text.hpp"
#include "config/variables.hpp"

namespace assay {

namespace {

Json arm_table(const ArmSpec& arm) {
  Json table = Json::object();
  for (const auto& [key, value] : to_json(arm).members()) {
    if (key == "name" || key == "benchmark") {
      continue;
    }
    if (key == "env") {
      Json env = Json::object();
      for (const auto& [name, text] : arm.env) {
        env.set(name, escape_variables(text));
      }
      table.set(key, env);
    } else if (value.is_array() && key != "unset") {
      auto words = from_json<std::vector<std::string>>(value);
      std::ranges::transform(words, words.begin(), escape_variables);
      table.set(key == "command" && arm.is_benchmark() ? "benchmark" : key, join_words(words));
    } else {
      table.set(key, value.is_string() && key != "output" ? Json(escape_variables(value.text())) : value);
    }
  }
  return table;
}

Json item_table(const Item& item) {
  Item brief = item;
  brief.traffic.reset();
  const Json all = to_json(brief);
  Json table = Json::object();
  for (const char* key : {"arm", "base", "control", "reference", "only", "skip", "require", "parity",
                          "margin", "memory_margin", "prompts"}) {
    table.set(key, all[key]);
  }
  if (item.bench) {
    const Json bench = all["bench"];
    table.set("rounds", item.rounds)
        .set("chat", item.asking.chat)
        .set("bench", Json::object({{"others", bench["others"]},
                                    {"prompt_tokens", bench["prompts"]},
                                    {"context_depth", bench["depths"]},
                                    {"concurrency", bench["concurrencies"]},
                                    {"rate", bench["rates"]},
                                    {"tokens", bench["tokens"]},
                                    {"requests", bench["requests"]},
                                    {"control", bench["is_control"]}}));
  }
  if (item.preflight) {
    table.set("profiles", escape_variables(item.preflight->file.path))
        .set("platform", all["preflight"]["platform"]);
  }
  if (item.traffic) {
    table.set("requests", escape_variables(item.traffic->path))
        .set("keep_times", item.traffic->keeps_times ? Json(true) : Json());
  }
  table.set("until_budget", item.fuzzing && item.fuzzing->until_budget ? Json(true) : Json());
  return table.set("fresh", item.fresh ? Json(true) : Json());
}

} // namespace

std::string to_toml(const Plan& plan) {
  constexpr std::int64_t mebibyte = 1 << 20;
  const auto seconds = [](Seconds duration) { return fmt::format("{}s", duration.count()); };
  std::string text = toml_lines(Json::object(
      {{"schema", 1},
       {"seed", plan.seed},
       {"depth", name_of(plan.depth)},
       {"budget", plan.budget ? Json(seconds(*plan.budget)) : Json()},
       {"start_timeout", seconds(plan.start_timeout)},
       {"memory", plan.memory ? Json(fmt::format("{}M", *plan.memory / mebibyte)) : Json()},
       {"wait_idle", plan.idle_wait == Plan().idle_wait ? Json() : Json(seconds(plan.idle_wait))},
       {"reference_budget", plan.reference_budget ? Json(seconds(*plan.reference_budget)) : Json()},
       {"device", plan.device == Plan().device ? Json() : Json(name_of(plan.device))},
       {"fail_fast", plan.fail_fast ? Json(true) : Json()},
       {"disruptive", plan.disruptive}}));
  for (const ArmSpec& arm : plan.arms) {
    text += fmt::format("\n[arms.{}]\n{}", toml_key(arm.name), toml_lines(arm_table(arm)));
  }
  for (const Item& item : plan.items) {
    text += "\n[[items]]\n" + toml_lines(item_table(item));
  }
  for (const KnownIssue& issue : plan.known_issues) {
    text += "\n[[known_issues]]\n" + toml_lines(Json::object({{"check", issue.check},
                                                              {"case", issue.case_name},
                                                              {"link", issue.link},
                                                              {"crash", issue.crash},
                                                              {"hang", issue.hang}}));
  }
  return text;
}

} // namespace assay
