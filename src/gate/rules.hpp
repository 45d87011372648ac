#pragma once

// Rules give defaults that depend on the hardware. docs/defaults.md describes their file.

#include "gate/hardware.hpp"

#include <map>

namespace assay::gate {

struct Rule {
  std::string place; ///< "FILE:LINE".
  std::vector<std::string> hardware;
  std::string engine;
  std::vector<std::string> families;
  std::vector<std::pair<std::string, std::string>> settings; ///< Variables and flags. A flag starts with `-`.
  /// Maps a setting to the other names that set the same thing.
  std::map<std::string, std::vector<std::string>> also;
  bool extrapolated = false;
  std::vector<std::string> measured_on;
  std::string evidence; ///< Describes the measured gain and the run that found it.
};

/// Throws std::invalid_argument, naming the file and the line.
std::vector<Rule> parse_rules(std::string_view text, const std::string& file);

struct Situation {
  Hardware hardware;
  std::string engine;                 ///< If this is empty, only rules that name no engine apply.
  std::string family;                 ///< If this is empty, only rules that name no family apply.
  std::vector<std::string> variables; ///< The variables that the operator has set, to any value.
  std::vector<std::string> arguments;
};

struct Decision {
  std::string name;
  std::string value;
  bool applies = false;
  std::string why;
};

/// Decides whether each setting of each rule applies, in order. It reads nothing but its arguments.
std::vector<Decision> decide(const std::vector<Rule>& rules, const Situation& situation);

/// Returns one line for each decision.
std::string explain(const std::vector<Decision>& decisions);

/// Returns the engine that a command starts, and the index of the word that names it. That is the first known
/// engine before the model argument, or else the first word.
std::pair<std::string, std::size_t> engine_in(const std::vector<std::string>& command);

} // namespace assay::gate
