#include "protocol/facts.hpp"

namespace assay {

std::string model_label(const Facts& facts) {
  std::string name = facts.weights.name.empty() ? facts.model : facts.weights.name;
  const bool is_path = name.starts_with('/') || name.starts_with('.') || name.ends_with(".gguf");
  name.resize(name.size() - (is_path && name.size() > 1 && name.ends_with('/') ? 1 : 0));
  return is_path && fs::path(name).has_filename() ? fs::path(name).filename().string() : name;
}

std::string without_default_tag(std::string model) {
  constexpr std::string_view tag = ":latest";
  model.resize(model.size() - (model.ends_with(tag) ? tag.size() : 0));
  return model;
}

std::vector<std::string> differences(const Facts& a, const Facts& b) {
  std::vector<std::string> found;
  const auto compare = [&](const std::string& what, const std::string& one, const std::string& other) {
    if (!one.empty() && !other.empty() && one != other && !has(found, what)) {
      found.push_back(what);
    }
  };
  compare("engine", a.engine, b.engine);
  compare("version", a.version, b.version);
  compare("executable", a.identity.executable.sha256, b.identity.executable.sha256);
  if (a.executable == b.executable || !a.identity.is_seen() || !b.identity.is_seen()) {
    compare("executable", a.executable_sha256, b.executable_sha256);
  }
  const auto theirs = b.identity.pinnable();
  for (const auto& [name, file] : a.identity.pinnable()) {
    compare(name, file.sha256, theirs.contains(name) ? theirs.at(name).sha256 : "");
  }
  for (const auto& [name, reading] : a.identity.readings) {
    compare(name, reading.value.text(),
            b.identity.readings.contains(name) ? b.identity.readings.at(name).value.text() : "");
  }
  compare("image", a.identity.image, b.identity.image);
  compare("toolchain", a.identity.toolchain, b.identity.toolchain);
  compare("devices", join(a.identity.devices, " "), join(b.identity.devices, " "));
  const bool hashed = !a.weights.sha256.empty() && !b.weights.sha256.empty();
  compare("model", hashed ? a.weights.sha256 : a.weights.name, hashed ? b.weights.sha256 : b.weights.name);
  compare("model's manifest", a.weights.manifest, b.weights.manifest);
  compare("projector", a.weights.projector_sha256, b.weights.projector_sha256);
  compare("chat template", a.chat_template, b.chat_template);
  return found;
}

bool applies(const PinProbe& probe, const Facts& facts) {
  const bool loaded =
      probe.library.empty() || !facts.identity.is_seen() || facts.identity.pinnable().contains(probe.library);
  return loaded && (probe.engines.empty() || has(probe.engines, facts.engine));
}

} // namespace assay
