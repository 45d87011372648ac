// Reads a file of defaults. toml++ is compiled in, so that the library links nothing for it.

#include "gate/rules.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <iomanip>
#include <sstream>
#include <stdexcept>

namespace assay::gate {

namespace {

constexpr std::size_t k_max_bytes = std::size_t{1} << 20U;

class Reader {
public:
  explicit Reader(std::string file) : m_file(std::move(file)) {}

  std::string place_of(const toml::source_region& region) const {
    return m_file + ":" + std::to_string(region.begin.line);
  }

  [[noreturn]] void refuse(const toml::node& node, const std::string& cause) const {
    throw std::invalid_argument(place_of(node.source()) + ": " + cause);
  }

  const toml::table& table(const toml::node& node) const {
    if (!node.is_table()) {
      refuse(node, "expected a table");
    }
    return *node.as_table();
  }

  std::string text(const toml::node& node) const {
    if (node.is_string() && node.as_string()->get().find('\0') == std::string::npos) {
      return node.as_string()->get();
    }
    if (!node.is_integer()) {
      refuse(node, "expected text in quotes, or a whole number");
    }
    return std::to_string(node.as_integer()->get());
  }

  std::vector<std::string> texts(const toml::node& node) const {
    if (!node.is_array()) {
      return {text(node)};
    }
    std::vector<std::string> result;
    std::ranges::transform(*node.as_array(), std::back_inserter(result),
                           [&](const toml::node& item) { return text(item); });
    return result;
  }

  std::vector<std::string> terms(const toml::node& node) const {
    std::vector<std::string> result = texts(node);
    try {
      is_hardware(Hardware(), result);
    } catch (const std::invalid_argument& error) {
      refuse(node, error.what());
    }
    return result;
  }

  void read_settings(const toml::node& node, Rule& rule) const {
    for (const auto& [key, value] : table(node)) {
      const std::string name(key.str());
      const auto is_plain = [&](unsigned char c) {
        return std::isalnum(c) != 0 || c == '_' || (name.starts_with('-') && (c == '-' || c == '.'));
      };
      if (name.empty() || !std::ranges::all_of(name, is_plain)) {
        refuse(value, "a setting's name is that of a variable or a flag");
      }
      rule.settings.emplace_back(name, text(value));
    }
  }

  std::string gain(const toml::node& node) const {
    const toml::table& figures = table(node);
    std::ostringstream words;
    const auto percent = [&](const char* key) { return 100 * (figures[key].value_or(1.0) - 1); };
    words << std::fixed << std::setprecision(1) << figures["metric"].value_or("speed") << " " << std::showpos
          << percent("ratio") << "%";
    if (figures.contains("low") && figures.contains("high")) {
      words << " (" << percent("low") << " to " << percent("high") << ")";
    }
    words << " against " << figures["against"].value_or("the default");
    return words.str();
  }

  Rule rule(const toml::node& node) const {
    Rule result{.place = place_of(node.source())};
    std::string run;
    for (const auto& [written, value] : table(node)) {
      std::string key = plain(written.str());
      std::ranges::replace(key, '-', '_');
      if (key == "hardware" || key == "measured_on") {
        (key == "hardware" ? result.hardware : result.measured_on) = terms(value);
      } else if (key == "engine" || key == "run") {
        (key == "engine" ? result.engine : run) = text(value);
      } else if (key == "family") {
        result.families = texts(value);
      } else if (key == "set") {
        read_settings(value, result);
      } else if (key == "also") {
        for (const auto& [name, others] : table(value)) {
          result.also[std::string(name.str())] = texts(others);
        }
      } else if (key == "extrapolated" && value.is_boolean()) {
        result.extrapolated = value.as_boolean()->get();
      } else if (key == "gain") {
        result.evidence = gain(value);
      } else if (key != "date" && key != "note" && key != "schema") {
        refuse(value, "\"" + key +
                          "\" is no key of a rule, or has the wrong type; the keys are hardware, engine, "
                          "family, set, also, gain, "
                          "run, date, extrapolated, measured_on and note");
      }
    }
    if (result.hardware.empty() || result.settings.empty()) {
      refuse(node, R"(a rule needs "hardware" and "set")");
    }
    result.evidence += run.empty() ? "" : (result.evidence.empty() ? "run " : ", run ") + run;
    return result;
  }

private:
  std::string m_file;
};

} // namespace

std::vector<Rule> parse_rules(std::string_view text, const std::string& file) {
  const Reader reader(file);
  if (text.size() > k_max_bytes) {
    throw std::invalid_argument(file + ": larger than the limit of 1 MiB");
  }
  toml::table root;
  try {
    root = toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw std::invalid_argument(reader.place_of(error.source()) + ": " + std::string(error.description()));
  }
  std::vector<Rule> rules;
  for (const auto& [key, value] : root) {
    if (plain(key.str()) == "rules" && value.is_array()) {
      std::ranges::transform(*value.as_array(), std::back_inserter(rules),
                             [&](const toml::node& node) { return reader.rule(node); });
    } else if (plain(key.str()) != "schema" || value.value_or(0) != 1) {
      reader.refuse(value, "expected only [[rules]], of schema 1");
    }
  }
  return rules;
}

} // namespace assay::gate
