#include "config/pins.hpp"

#include "base/shell.hpp"
#include "config/reading/fields.hpp"

namespace assay {

extern const std::string_view k_shipped_pins;

namespace {

const TomlValue& shipped() {
  static const TomlValue file = TomlValue::parse(k_shipped_pins, "pins.toml");
  return file;
}

} // namespace

std::vector<PinProbe> parse_pins(const TomlValue& list) {
  std::vector<PinProbe> probes;
  for (const TomlValue& entry : list.items()) {
    entry.allow({"name", "engines", "device", "library", "log", "marker", "files", "command", "pattern",
                 "given", "presence", "build", "per_model", "always", "meaning"});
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

const std::vector<PinProbe>& shipped_pins() {
  static const std::vector<PinProbe> probes = parse_pins(shipped()["probes"]);
  return probes;
}

LogAnchors log_anchors(const std::string& engine) {
  const TomlValue table = shipped()["logs"][replace_all(engine, "-", "_")];
  return {table["start"].text(), table["ready"].text(), table["load"].text()};
}

} // namespace assay
