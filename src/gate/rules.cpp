#include "gate/rules.hpp"

#include <algorithm>
#include <array>
#include <tuple>

namespace assay::gate {

namespace {

std::string joined(const std::vector<std::string>& parts) {
  std::string text;
  for (const std::string& part : parts) {
    text += text.empty() ? part : ", " + part;
  }
  return text;
}

/// Returns why the rule does not match the situation, or an empty string if it does.
std::string mismatch(const Rule& rule, const Situation& situation) {
  for (const std::string& term : rule.hardware) {
    if (!is_hardware(situation.hardware, std::string_view(term))) {
      return "it is for " + term;
    }
  }
  if (!rule.engine.empty() && plain(rule.engine) != plain(situation.engine)) {
    return "it is for the engine " + rule.engine;
  }
  if (!rule.families.empty() && std::ranges::count(rule.families, plain(situation.family), plain) == 0) {
    return "it is for the model family " + joined(rule.families);
  }
  return {};
}

std::vector<std::string> names_for(const Rule& rule, const std::string& name) {
  std::vector<std::string> names = rule.also.contains(name) ? rule.also.at(name) : std::vector<std::string>();
  names.insert(names.begin(), name);
  return names;
}

bool is_given(const std::string& name, const Situation& situation) {
  const auto sets_it = [&](const std::string& word) { return word == name || word.starts_with(name + "="); };
  return name.starts_with('-') ? std::ranges::any_of(situation.arguments, sets_it)
                               : std::ranges::count(situation.variables, name) > 0;
}

bool is_extrapolated(const Rule& rule, const Situation& situation) {
  return rule.extrapolated &&
         (rule.measured_on.empty() || !is_hardware(situation.hardware, rule.measured_on));
}

/// A measured rule outranks an extrapolated one, then a narrower rule a wider, then a later rule an earlier.
auto rank_of(const Rule& rule, const Situation& situation) {
  return std::tuple(!is_extrapolated(rule, situation), !rule.families.empty(), !rule.engine.empty(), &rule);
}

/// Returns why the setting does not apply, or an empty string if it does.
std::string why_not_applied(const std::vector<Rule>& rules, const Rule& rule, const std::string& name,
                            const Situation& situation) {
  if (std::string why = mismatch(rule, situation); !why.empty()) {
    return why;
  }
  const std::vector<std::string> names = names_for(rule, name);
  if (const auto given =
          std::ranges::find_if(names, [&](const std::string& n) { return is_given(n, situation); });
      given != names.end()) {
    return "the operator has set " + *given;
  }
  for (const Rule& other : rules) {
    const auto is_rival = [&](const auto& setting) {
      const std::vector<std::string> theirs = names_for(other, setting.first);
      return std::ranges::find_first_of(names, theirs) != names.end();
    };
    if (rank_of(other, situation) > rank_of(rule, situation) && mismatch(other, situation).empty() &&
        std::ranges::any_of(other.settings, is_rival)) {
      return "the rule at " + other.place + " is over it";
    }
  }
  return {};
}

} // namespace

std::vector<Decision> decide(const std::vector<Rule>& rules, const Situation& situation) {
  std::vector<Decision> decisions;
  for (const Rule& rule : rules) {
    for (const auto& [name, value] : rule.settings) {
      const std::string against = why_not_applied(rules, rule, name, situation);
      std::string why = rule.place + ": ";
      why += against.empty() ? "this is " + joined(rule.hardware) : against;
      if (against.empty() && is_extrapolated(rule, situation)) {
        why +=
            rule.measured_on.empty() ? "; extrapolated" : "; extrapolated from " + joined(rule.measured_on);
      }
      why += against.empty() && !rule.evidence.empty() ? "; " + rule.evidence : "";
      decisions.push_back({name, value, against.empty(), why});
    }
  }
  return decisions;
}

std::string explain(const std::vector<Decision>& decisions) {
  std::string text;
  for (const auto& [name, value, applies, why] : decisions) {
    text.append(applies ? "applied      " : "not applied  ")
        .append(name)
        .append(name.starts_with('-') ? " " : "=");
    text.append(value).append("  (").append(why).append(")\n");
  }
  return text;
}

std::pair<std::string, std::size_t> engine_in(const std::vector<std::string>& command) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> known{{{"llama-", "llama-server"},
                                                                                {"ollama", "ollama"},
                                                                                {"mlx_lm", "mlx-lm"},
                                                                                {"mlxcel", "mlxcel"},
                                                                                {"vllm", "vllm"},
                                                                                {"sglang", "sglang"}}};
  const auto file_name = [](const std::string& word) { return word.substr(word.rfind('/') + 1); };
  for (std::size_t i = 0; i < command.size(); ++i) {
    const std::string name = file_name(command[i]);
    const auto* found =
        std::ranges::find_if(known, [&](const auto& entry) { return name.starts_with(entry.first); });
    if (found != known.end() && !name.ends_with(".gguf") && command[i].find('=') == std::string::npos) {
      return {found->first == "llama-" && !name.starts_with("llama-server") ? name
                                                                            : std::string(found->second),
              i};
    }
    // The next word names a model, which could look like an engine's name. Only Python's -m names a program.
    if (i > 0 && (command[i] == "--model" ||
                  (command[i] == "-m" && !file_name(command[i - 1]).starts_with("python")))) {
      break;
    }
  }
  return {command.empty() ? "" : file_name(command[0]), 0};
}

} // namespace assay::gate
