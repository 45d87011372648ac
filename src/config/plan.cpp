#include "config/plan.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "protocol/probe.hpp"

namespace assay {

std::string_view without_twin_suffix(std::string_view arm) {
  return arm.substr(0, arm.size() - (arm.ends_with(k_twin_suffix) ? k_twin_suffix.size() : 0));
}

const ArmSpec& Plan::arm(std::string_view name) const {
  const auto found = std::ranges::find(arms, without_twin_suffix(name), &ArmSpec::name);
  if (found == arms.end()) {
    throw Error("the plan has no arm {}", in_quotes(name));
  }
  return *found;
}

bool selects(const std::vector<std::string>& selectors, std::string_view id) {
  return has(selectors, id) || has(selectors, id.substr(0, id.find('.')));
}

bool Item::wants(std::string_view id) const {
  return ((only.empty() && checks.empty()) || selects(checks, id) || selects(only, id) ||
          selects(require, id)) &&
         !selects(skip, id);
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

std::vector<std::string> Item::arms() const {
  std::vector<std::string> names;
  for (const std::string& used : {base, arm, control, reference}) {
    if (!used.empty() && !has(names, used)) {
      names.push_back(used);
    }
  }
  if (bench) {
    names.insert(names.end(), bench->others.begin(), bench->others.end());
  }
  return names;
}

Seconds parse_wait(std::string_view text) {
  return has(std::array{"0", "0s"}, trim(text)) ? Seconds() : parse_duration(text);
}

std::int64_t parse_seed(std::string_view text) {
  const auto seed = Json::parse(text).value_or(Json()).integer();
  if (!seed || *seed < 0) {
    throw UsageError("{} is not a whole number from 0", in_quotes(text));
  }
  return *seed;
}

std::vector<std::string> split_selectors(const std::vector<std::string>& texts) {
  std::vector<std::string> names = split(lower(replace_all(join(texts, ","), " ", ",")), ',');
  std::erase(names, "");
  return names;
}

Shard parse_shard(std::string_view text) {
  constexpr int most = 10'000;
  const std::vector<std::string> parts = split(text, '/');
  const auto number = [&](std::size_t i) {
    return parts.size() == 2 ? Json::parse(parts[i]).value_or(Json()).count().value_or(0) : 0;
  };
  if (number(0) < 1 || number(0) > number(1) || number(1) > most) {
    throw UsageError("{} is not I/N, with I from 1 to N and N at most {}", in_quotes(text), most);
  }
  return {number(0), number(1)};
}

} // namespace assay
