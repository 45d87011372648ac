#pragma once

#include "base/record.hpp"

namespace assay {

/// Describes how to read one value from a running server: from its log, a marker in a file, a command or,
/// with none of those, its version string. docs/profiles.md describes the keys.
struct PinProbe {
  enum class Window { server, load };

  std::string name;
  std::vector<std::string> engines; ///< Empty for all.
  std::string device;               ///< It applies only on a platform whose name holds this.
  std::string library;              ///< It applies only to a model that maps this.

  std::optional<Window> log;
  std::string marker;
  std::vector<std::string> files;
  std::vector<std::string> command;

  std::string pattern;
  std::string given;     ///< Without a match of this, the text says nothing either way.
  bool presence = false; ///< The value is whether `pattern` matches.

  bool build = false;     ///< It names a payload's build, so it must be pinned, and commits match by prefix.
  bool per_model = false; ///< It is kept with the model, and not with the profile's pins.
  bool always = false;    ///< Every run records it.
  std::string meaning;    ///< What a change in it suggests.
};
ASSAY_NAMES(PinProbe::Window, "server", "load")
ASSAY_RECORD(PinProbe, name, engines, device, library, log, marker, files, command, pattern, given, presence,
             build, per_model, always, meaning)

} // namespace assay
