#include "gate/assay_gate.h"
#include "gate/rules.hpp"

#include <cstdio>
#include <cstdlib>
#include <functional>

namespace assay::gate {

namespace {

std::string text_of(const char* text) {
  return text == nullptr ? "" : text;
}

/// Catches exceptions, because they must not reach the C caller.
template <typename MakeSituation, typename Set>
int decide_and_set(const char* text, MakeSituation situation_for, Set set, char* message,
                   std::size_t size) noexcept {
  const auto say = [&](const char* words) {
    std::snprintf(message, message == nullptr ? 0 : size, "%s", words);
  };
  try {
    const std::vector<Rule> rules = parse_rules(text_of(text), "rules");
    std::vector<Decision> decisions = decide(rules, situation_for(rules));
    std::erase_if(decisions, [](const Decision& decision) { return decision.name.starts_with('-'); });
    int count = 0;
    for (const Decision& decision : decisions) {
      if (decision.applies) {
        set(decision.name.c_str(), decision.value.c_str());
        ++count;
      }
    }
    say(explain(decisions).c_str());
    return count;
  } catch (const std::exception& error) {
    say(error.what());
    return -1;
  }
}

/// Returns the variables that are set, among those that the rules mention. It cannot list them all, because a
/// shared library has no portable `environ`.
std::vector<std::string> variables_set(const std::vector<Rule>& rules) {
  std::vector<std::string> names;
  for (const Rule& rule : rules) {
    for (const auto& [name, value] : rule.settings) {
      names.push_back(name);
    }
    for (const auto& [name, others] : rule.also) {
      names.insert(names.end(), others.begin(), others.end());
    }
  }
  std::erase_if(names, [](const std::string& name) { return std::getenv(name.c_str()) == nullptr; });
  return names;
}

} // namespace

} // namespace assay::gate

using namespace assay::gate;

[[gnu::visibility("default")]] int assay_gate_apply(const char* rules, const char* engine, const char* family,
                                                    char* message, size_t message_size) {
  const auto here = [&](const std::vector<Rule>& parsed) {
    return Situation{detect_hardware(), text_of(engine), text_of(family), variables_set(parsed)};
  };
  return decide_and_set(
      rules, here, [](const char* name, const char* value) { setenv(name, value, 0); }, message,
      message_size);
}

[[gnu::visibility("default")]] int
assay_gate_decide(const char* rules, const assay_gate_hardware* hardware, const char* engine,
                  const char* family, const char* const* environment,
                  void (*set)(const char* name, const char* value, void* context), void* context,
                  char* message, size_t message_size) {
  const auto given = [&](const std::vector<Rule>& /*parsed*/) {
    Situation situation{
        {text_of(hardware->os), text_of(hardware->architecture), text_of(hardware->cpu), hardware->cores},
        text_of(engine),
        text_of(family)};
    if (hardware->gpu != nullptr) {
      situation.hardware.gpus.emplace_back(hardware->gpu);
    }
    for (const char* const* entry = environment; entry != nullptr && *entry != nullptr; ++entry) {
      const std::string_view text = *entry;
      situation.variables.emplace_back(text.substr(0, text.find('=')));
    }
    return situation;
  };
  return decide_and_set(
      rules, given, [&](const char* name, const char* value) { set(name, value, context); }, message,
      message_size);
}
