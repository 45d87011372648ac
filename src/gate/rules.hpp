#pragma once

// Defaults that depend on the hardware. docs/defaults.md describes the file.

#include "gate/hardware.hpp"

#include <map>

namespace assay::gate {

struct Rule {
  std::string place; ///< "FILE:LINE".
  std::vector<std::string> hardware;
  std::string engine;
  std::vector<std::string> families;
  std::vector<std::pair<std::string, std::string>> settings; ///< Variables, and flags, which open with `-`.
  std::map<std::string, std::vector<std::string>> also;      ///< The other names that set the same thing.
  bool extrapolated = false;
  std::vector<std::string> measured_on;
  std::string evidence; ///< Its gain and its run, in words.
};

/// Throws std::invalid_argument, naming the file and the line.
std::vector<Rule> parse_rules(std::string_view text, const std::string& file);

struct Situation {
  Hardware hardware;
  std::string engine;                 ///< Empty if it is not known, and then only rules for any engine apply.
  std::string family;                 ///< Likewise.
  std::vector<std::string> variables; ///< The names of those that the operator has set, to anything.
  std::vector<std::string> arguments;
};

struct Decision {
  std::string name;
  std::string value;
  bool applies = false;
  std::string why;
};

/// What becomes of each setting of each rule, in their order. This reads nothing but its arguments.
std::vector<Decision> decide(const std::vector<Rule>& rules, const Situation& situation);

/// One line for each.
std::string explain(const std::vector<Decision>& decisions);

/// The engine that a command starts, and which of its words names it: a known one anywhere before the
/// model, or else the first word's.
std::pair<std::string, std::size_t> engine_in(const std::vector<std::string>& command);

} // namespace assay::gate
