#include "plan/plan.hpp"

#include "util/error.hpp"
#include "util/shell.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace assay {

namespace {

std::string toml_key(const std::string& key) {
  const auto bare = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  return std::ranges::all_of(key, bare) ? key : Json(key).dump();
}

std::string toml_value(const Json& value) {
  std::vector<std::string> parts;
  std::ranges::transform(value.items(), std::back_inserter(parts), toml_value);
  for (const auto& [key, item] : value.members()) {
    parts.push_back(toml_key(key) + " = " + toml_value(item));
  }
  if (value.is_array()) {
    return "[" + join(parts, ", ") + "]";
  }
  return value.is_object() ? "{ " + join(parts, ", ") + " }" : replace_all(value.dump(), "\x7f", "\\u007f");
}

std::string toml_table(const Json& table, const std::vector<std::string_view>& left_out) {
  std::string text;
  for (const auto& [key, value] : table.members()) {
    if (!value.is_null() && !has(left_out, key)) {
      text += fmt::format("{} = {}\n", toml_key(key), toml_value(value));
    }
  }
  return text;
}

} // namespace

const ArmSpec& Plan::arm(std::string_view name) const {
  const auto found = std::ranges::find(arms, name, &ArmSpec::name);
  if (found == arms.end()) {
    throw Error("the plan has no arm {}", in_quotes(name));
  }
  return *found;
}

bool selects(const std::vector<std::string>& selectors, std::string_view id) {
  return has(selectors, id) || has(selectors, id.substr(0, id.find('.')));
}

bool Item::wants(std::string_view id) const {
  return (only.empty() || selects(only, id) || selects(require, id)) && !selects(skip, id);
}

double parse_margin(std::string_view text) {
  const bool is_fraction = parse_number(trim(text)).value_or(1) < 1;
  const double margin =
      parse_quantity(text, {{{"%"}, 0.01}, {{""}, is_fraction ? 1 : 0.01}}, "a margin such as 5%");
  if (margin >= 1) {
    throw UsageError("{} is not a margin below 100%", in_quotes(text));
  }
  return margin;
}

std::string to_toml(const Plan& plan) {
  Json settings = to_json(plan);
  settings.set("start_timeout", fmt::format("{}s", plan.start_timeout.count()));
  if (plan.budget) {
    settings.set("budget", fmt::format("{}s", plan.budget->count()));
  }
  if (plan.memory) {
    settings.set("memory", fmt::format("{}M", *plan.memory / (1024 * 1024)));
  }
  std::string text = "schema = 1\n" + toml_table(settings, {"directory", "arms", "items", "known_issues"});
  for (const ArmSpec& arm : plan.arms) {
    Json table = to_json(arm);
    for (const auto& [key, words] : {std::pair("command", arm.command), std::pair("stop", arm.stop)}) {
      table.set(key, words.empty() ? Json() : Json(join_words(words)));
    }
    text += fmt::format("\n[arms.{}]\n{}", toml_key(arm.name), toml_table(table, {"name"}));
  }
  for (const Item& item : plan.items) {
    text += "\n[[items]]\n" + toml_table(to_json(item), {});
  }
  for (const auto& [check, case_name, link] : plan.known_issues) {
    text += "\n[[known_issues]]\n" +
            toml_table(Json::object({{"check", check}, {"case", case_name}, {"link", link}}), {});
  }
  return text;
}

} // namespace assay
