#include "config/profiles.hpp"

#include "base/hash.hpp"
#include "base/pattern.hpp"
#include "config/reading/fields.hpp"
#include "gate/hardware.hpp"
#include "protocol/check_ids.hpp"

namespace assay {

namespace {

const std::vector<std::string> k_pins{"executable", "toolchain", "image"};
const std::vector<std::string> k_model_values{
    "digest",      "manifest", "projector", "template",     "loads",  "devices", "text_tokens",
    "chat_tokens", "canary",   "stride",    "image_limits", "prefix", "scaling"};
const std::vector<std::string> k_groups{"libraries", "settings", "ladder", "aspect", "budget", "score"};
const std::vector<std::string> k_tolerances{"ladder_tolerance", "score_tolerance"};

Pinned read_value(const TomlValue& entry) {
  if (!entry.json().is_object()) {
    return {.value = entry.json(), .line = entry.line()};
  }
  if (entry["unobservable"]) {
    entry.allow({"unobservable"});
    if (trim(entry["unobservable"].text()).empty()) {
      entry.refuse("say why it cannot be observed");
    }
    return {.unobservable = entry["unobservable"].text(), .line = entry.line()};
  }
  entry.allow({"value", "carried", "why", "check", "unobservable"});
  Pinned pinned{entry.required("value").json(),
                entry.required("carried").text(),
                entry.required("why").text(),
                entry["check"].text(),
                "",
                entry.line()};
  if (trim(pinned.carried).empty() || trim(pinned.why).empty()) {
    entry.refuse("say where it was carried from, and why it still holds");
  }
  return pinned;
}

void read_group(const std::string& group, const TomlValue& table, PinnedValues& values) {
  for (const auto& [key, entry] : table.entries()) {
    const std::string name = group == "libraries" ? key : lower(key);
    if ((group == "ladder" || group == "aspect") && !parse_image_size(name)) {
      entry.refuse("expected a size such as 512x288, of at most 8192 a side");
    }
    if (group == "budget") {
      reading::count_in(entry.holding(name), 1, 1 << 20);
    }
    const Pinned& pinned = values[fmt::format("{}.{}", group, name)] = read_value(entry);
    if (group != "libraries" && group != "settings" && pinned.unobservable.empty() &&
        !pinned.value.number()) {
      entry.refuse("expected a number");
    }
  }
}

PinnedValues read_values(const TomlValue& table, const std::vector<PinProbe>& probes,
                         std::vector<std::string> keys) {
  for (const auto* names : {&k_pins, &k_model_values, &k_groups}) {
    keys.insert(keys.end(), names->begin(), names->end());
  }
  for (const PinProbe& probe : probes) {
    if (!has(keys, probe.name)) {
      keys.push_back(probe.name);
    }
  }
  table.allow(keys);
  PinnedValues values;
  for (const std::string& key : keys) {
    if (has(k_groups, key)) {
      read_group(key, table[key], values);
    } else if (table[key] && !has(k_tolerances, key)) {
      values[key] = read_value(table[key]);
    }
  }
  return values;
}

Profile read_profile(const std::string& name, const TomlValue& table, const std::vector<PinProbe>& probes) {
  table.allow({"platform", "engine", "version", "measured", "notes", "pins", "models"});
  Profile profile{.name = name,
                  .platform = lower(trim(table.required("platform").text())),
                  .engine = lower(trim(table["engine"].text())),
                  .version =
                      table.required("version").text().empty() ? "" : reading::pattern_in(table["version"]),
                  .pins = read_values(table["pins"], probes, {}),
                  .line = table.line()};
  for (const auto& [model, entry] : table["models"].entries()) {
    ModelProfile& own =
        profile.models[model] = {.values = read_values(entry, probes, k_tolerances), .line = entry.line()};
    own.ladder_tolerance =
        entry["ladder_tolerance"] ? entry["ladder_tolerance"].count() : own.ladder_tolerance;
    own.score_tolerance = entry["score_tolerance"] ? entry["score_tolerance"].number() : own.score_tolerance;
  }
  return profile;
}

std::optional<std::string> commit_in(const std::string& build) {
  static const Pattern commit(R"((?i)(?:^|-g)([0-9a-f]{7,40})$)");
  const auto match = commit.find(build);
  return match ? std::optional(lower(match->captured)) : std::nullopt;
}

} // namespace

bool Profile::is_for(const std::string& its_platform, const std::string& its_engine) const {
  return platform == its_platform && (engine.empty() || engine == its_engine);
}

bool Profile::admits(const std::string& its_version) const {
  return Pattern(Pattern::whole(version)).is_in(its_version);
}

const Profile& ProfileFile::named(const std::string& name) const {
  std::vector<std::string> names;
  for (const Profile& profile : profiles) {
    if (lower(names.emplace_back(profile.name)) == lower(name)) {
      return profile;
    }
  }
  throw UsageError("{}: no profile is called {}{}", path, in_quotes(name),
                   names.empty() ? "" : suggestion(name, names));
}

bool ProfileFile::is_build(const std::string& name) const {
  return std::ranges::any_of(probes,
                             [&](const PinProbe& probe) { return probe.name == name && probe.build; });
}

bool ProfileFile::is_pin(const std::string& name) const {
  return has(k_pins, name) || name.starts_with("libraries.") ||
         std::ranges::any_of(probes,
                             [&](const PinProbe& probe) { return probe.name == name && !probe.per_model; });
}

ProfileFile read_profiles(const fs::path& path, bool may_be_new) {
  const TomlValue root =
      may_be_new && !fs::exists(path) ? TomlValue::parse("", path.string()) : TomlValue::read(path);
  root.allow({"schema", "probes", "profiles"});
  if (root["schema"] && root["schema"].count() != 1) {
    root["schema"].refuse("this assay reads profiles of schema 1; use a later assay");
  }
  const std::vector<PinProbe> own = parse_pins(root["probes"]);
  ProfileFile file{.path = path.string(), .sha256 = sha256(read_file_or_empty(path)), .probes = own};
  std::ranges::copy_if(shipped_pins(), std::back_inserter(file.probes), [&](const PinProbe& probe) {
    return std::ranges::count(own, probe.name, &PinProbe::name) == 0;
  });
  for (const auto& [name, table] : root["profiles"].entries()) {
    file.profiles.push_back(read_profile(name, table, file.probes));
  }
  return file;
}

bool same_value(const Json& a, const Json& b, bool is_build) {
  const auto text_of = [](const Json& value) { return value.is_string() ? value.text() : value.dump(); };
  const std::string one = text_of(a);
  const std::string other = text_of(b);
  if (is_build && (one.ends_with("-dirty") || other.ends_with("-dirty"))) {
    return false;
  }
  if (const auto first = commit_in(one), second = commit_in(other); is_build && first && second) {
    return first->starts_with(*second) || second->starts_with(*first);
  }
  return a == b || lower(trim(one)) == lower(trim(other));
}

std::optional<std::pair<int, int>> parse_image_size(std::string_view text) {
  constexpr int longest = 8192;
  std::vector<int> sides;
  for (const std::string& part : split(text, 'x')) {
    sides.push_back(Json::parse(part).value_or(Json()).count().value_or(0));
  }
  const bool valid = sides.size() == 2 && std::ranges::min(sides) > 0 && std::ranges::max(sides) <= longest;
  return valid ? std::optional(std::pair(sides[0], sides[1])) : std::nullopt;
}

std::string own_platform() {
  const gate::Hardware hardware = gate::detect_hardware();
  return fmt::format("{}-{}-{}", hardware.os, hardware.architecture, hardware.accelerator());
}

std::vector<std::string> preflight_checks() {
  return {"identity", check_id::k_token_count, check_id::k_canary, check_id::k_image_tokens, "vision"};
}

} // namespace assay
