#pragma once

// This layer cannot use `engines`, so the build embeds each src/engines/*/engine.toml here. A file holds one
// table, which has the name of its engine.

#include "config/toml.hpp"

namespace assay {

/// These patterns match the lines that divide an engine's log. The first two capture a port.
struct LogAnchors {
  std::string start; ///< This line opens what one server prints.
  std::string ready; ///< An engine without a `start` prints this line when it has finished loading.
  std::string load;  ///< This line opens the load of a model, and names the model.
};

/// Each list joins those of the same name in all the engines' files.
struct EngineData {
  /// A launched engine that inherits one of these demands that API key.
  std::vector<std::string> key_variables;
  /// Clients that insist on a key are given these, which are no secrets.
  std::vector<std::string> dummy_keys;
  /// A variable with one of these stands for the flag that follows it.
  std::vector<std::string> flag_variable_prefixes;
  std::vector<std::string> safe_settings;    ///< The values of these variables and long flags may be shared.
  std::vector<std::string> safe_short_flags; ///< The values of these short flags may be shared.
  std::vector<std::string> safe_words;       ///< These names of programs may be shared wherever they stand.
  /// A path whose last part matches one of these patterns may be shared.
  std::vector<std::string> safe_programs;
  std::map<std::string, LogAnchors> logs; ///< Each engine's `log` table is kept under the engine's name.
  /// These are the pins, in the form of docs/profiles.md. Runs store the list, so each has an `order` that
  /// fixes its place.
  std::vector<TomlValue> probes;
};

const EngineData& engine_data();

} // namespace assay
