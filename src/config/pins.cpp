#include "config/pins.hpp"

#include "base/shell.hpp"
#include "config/engine_data.hpp"
#include "config/reading/fields.hpp"

namespace assay {

namespace {

/// An entry may also have the `keys`, which are not read here.
std::vector<PinProbe> parse_entries(const std::vector<TomlValue>& entries, std::vector<std::string> keys) {
  keys.insert(keys.end(), {"name", "engines", "device", "library", "log", "marker", "files", "command",
                           "pattern", "given", "presence", "build", "per_model", "always", "meaning"});
  std::vector<PinProbe> probes;
  for (const TomlValue& entry : entries) {
    entry.allow(keys);
    const TomlValue command = entry["command"];
    const PinProbe& probe = probes.emplace_back(PinProbe{
        .name = lower(entry.required("name").text()),
        .engines = entry["engines"].texts(),
        .device = entry["device"].text(),
        .library = entry["library"].text(),
        .log = entry["log"] ? std::optional(entry["log"].parsed(parse_enum<PinProbe::Window>)) : std::nullopt,
        .marker = entry["marker"].text(),
        .files = entry["files"] ? entry["files"].texts() : std::vector<std::string>{"{executable}"},
        .command = command.json().is_array() ? command.texts() : command.parsed(split_words),
        .pattern = reading::pattern_in(entry["pattern"]),
        .given = reading::pattern_in(entry["given"]),
        .presence = entry["presence"].flag(),
        .build = entry["build"].flag(),
        .per_model = entry["per_model"].flag(),
        .always = entry["always"].flag(),
        .meaning = entry["meaning"].text()});
    if (std::ranges::count(std::array{probe.log.has_value(), !probe.marker.empty(), !probe.command.empty()},
                           true) > 1) {
      entry.refuse("give only one of log, marker and command");
    }
    if (probe.marker.empty() && (probe.command.empty() || probe.presence)) {
      entry.required("pattern");
    }
  }
  return probes;
}

} // namespace

std::vector<PinProbe> parse_pins(const TomlValue& list) {
  return parse_entries(list.items(), {});
}

const std::vector<PinProbe>& shipped_pins() {
  static const std::vector<PinProbe> probes = parse_entries(engine_data().probes, {"order"});
  return probes;
}

} // namespace assay
