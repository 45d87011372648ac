// Finds a server's profile, and checks its code, model and settings against it.

#include "base/shell.hpp"
#include "checks/profile/devices.hpp"
#include "checks/profile/settings.hpp"

namespace assay::checks {

namespace {

constexpr const char* k_profile = "identity.profile";
constexpr const char* k_pin = "identity.pin";
constexpr const char* k_model = "identity.model";
constexpr const char* k_payload = "identity.payload";

/// True for the pins that other checks read by sending the model requests.
bool needs_generation(const std::string& name) {
  return selects(
      {"text_tokens", "chat_tokens", "canary", "prefix", "scaling", "ladder", "aspect", "budget", "score"},
      name);
}

const std::map<std::string, Miss> k_misses{
    {"executable",
     {"another executable", "The program on this port is another build, whatever its version string says."}},
    {"toolchain", {"another toolchain", "It runs on another release of CUDA or ROCm, or on none."}},
    {"image", {"another image", "The container was started from another image."}},
    {"digest", {"another model under the same name", "The weights are not those that were measured."}},
    {"manifest",
     {"the model's manifest changed", "The tag now stands for other weights, template or parameters."}},
    {"projector", {"another projector", "The vision projector is not the one that was measured."}},
    {"template", {"the chat template changed", "The server uses another chat template."}},
    {"loads", {"other libraries are loaded", "A back end is missing or new, as when one fails to load."}},
    {"devices",
     {"other devices are in use", "The model has fallen back to the CPU, or moved to another device."}},
    {"stride", {"the image stride changed", "The projector has another patch size or merge factor."}},
    {"image_limits",
     {"the image size limit changed", "The projector or a flag sets another limit on an image's size."}},
};

Miss miss_of(const std::string& name, const ProfileFile& file) {
  if (name.starts_with("libraries.")) {
    return {name.substr(name.find('.') + 1) + " was swapped",
            "The server has loaded another build of this file."};
  }
  const auto probe = std::ranges::find(file.probes, name, &PinProbe::name);
  if (probe == file.probes.end()) {
    return k_misses.at(name);
  }
  return {name + " moved", probe->meaning.empty() ? "It is not what was measured." : probe->meaning};
}

std::string measure_command(const Context& context) {
  const Preflight& preflight = *context.item().preflight;
  const ArmSpec& arm = context.plan().arm(context.item().arm);
  std::vector<std::string> words{"assay",       "profile",    "measure",
                                 arm_text(arm), "--profiles", preflight.file.path};
  for (const auto& [flag, value] : {std::pair("--model", arm.model),
                                    {"--platform", preflight.platform},
                                    {"--via", join_words(arm.via)},
                                    {"--container", arm.container},
                                    {"--log", arm.log_file},
                                    {"--log-command", join_words(arm.log_command)},
                                    {"--stop", join_words(arm.stop)},
                                    {"--engine", arm.engine}}) {
    if (!value.empty()) {
      words.insert(words.end(), {flag, value});
    }
  }
  return join_words(words);
}

Row gate(const Context& context, Row row, const std::string& seen) {
  row.summary = seen + ". To measure it: " + measure_command(context);
  if (row.status == Status::fail) {
    row.failure = Failure{.expected = "a build and a model that were measured",
                          .seen = seen,
                          .cause = "The wrong server is on this port, or this one is new.",
                          .command = measure_command(context)};
  }
  return row;
}

Row unknown_pair(const Context& context, const Facts& facts, Row row) {
  const Preflight& preflight = *context.item().preflight;
  const std::string platform = platform_of(preflight, facts);
  std::vector<std::string> versions;
  for (const Profile& profile : preflight.file.profiles) {
    if (profile.is_for(platform, facts.engine)) {
      versions.push_back(replace_all(profile.version, "\\", ""));
    }
  }
  row.status = versions.empty() ? Status::skip : Status::fail;
  row.reason = "unknown_build";
  row.headline = versions.empty() ? "no profile for " + platform : "another build: " + facts.version;
  const std::string known = versions.empty() ? "" : fmt::format("; those are for {}", join(versions, ", "));
  return gate(
      context, row,
      fmt::format("no profile is for {} on {}{}", trim(facts.engine + " " + facts.version), platform, known));
}

/// A pin that only another of the profile's models exercises says nothing against this one.
bool is_for_other_models(const std::string& name, const ProfileFile& file, const ModelProfile* model,
                         const Facts& facts) {
  if (name.starts_with("libraries.")) {
    return facts.identity.is_seen() && model != nullptr && model->values.contains("loads") &&
           (name.starts_with("libraries.lib") || !contains(name.substr(name.find('.') + 1), "."));
  }
  return std::ranges::any_of(file.probes, [&](const PinProbe& probe) {
    PinProbe any_model = probe;
    any_model.library.clear();
    return probe.name == name && applies(any_model, facts) && !applies(probe, facts);
  });
}

Row value_row(const std::string& name, const Pinned& pinned, const Readings& readings,
              const ProfileFile& file, const ModelProfile* model, const Facts& facts) {
  const char* id = file.is_pin(name) ? k_pin : k_model;
  Reading reading{.absent = facts.identity.is_seen() ? "this server has none" : facts.identity.absent};
  if (readings.contains(name)) {
    reading = readings.at(name);
  } else if (is_for_other_models(name, file, model, facts)) {
    return {.id = id,
            .case_name = name,
            .status = Status::skip,
            .reason = "not_applicable",
            .summary = "this model does not load it"};
  } else if (facts.identity.is_seen() && (name.starts_with("libraries.") || name == "image")) {
    reading = {"none", "its processes"};
  }
  const bool differs = reading && !same_value(pinned.value, reading.value, file.is_build(name));
  return pinned_row(id, name, pinned, reading, differs ? std::optional(miss_of(name, file)) : std::nullopt);
}

/// A payload is pinned by its build, or by the hash of each of its libraries.
Rows unpinned_payloads(const Context& context, const PinnedValues& pinned, const Readings& readings,
                       const Facts& facts) {
  const ProfileFile& file = context.item().preflight->file;
  const auto is_pinned = [&](const std::string& name) {
    return pinned.contains(name) && pinned.at(name).unobservable.empty();
  };
  const bool by_hashes =
      std::ranges::any_of(pinned, [](const auto& entry) { return entry.first.starts_with("libraries."); });
  const bool by_build = std::ranges::any_of(
      readings, [&](const auto& entry) { return entry.second && file.is_build(entry.first); });
  std::vector<std::string> names;
  for (const auto& [name, reading] : readings) {
    if (reading && file.is_build(name) && !is_pinned(name)) {
      names.push_back(name);
    }
  }
  for (const auto& [name, library] : facts.identity.pinnable()) {
    const bool counts = is_engine_library(library.path) ||
                        std::ranges::count(facts.identity.shaders, library.path, &HashedFile::path) > 0;
    if (counts && (by_hashes || !by_build) && !is_pinned("libraries." + name)) {
      names.push_back("libraries." + name);
    }
  }
  Rows rows;
  for (const std::string& name : names) {
    rows.push_back(gate(
        context,
        {.id = k_payload,
         .case_name = name,
         .status = Status::unresolved,
         .reason = "unpinned",
         .headline = "a payload is not pinned"},
        fmt::format("it reads {}, and the profile does not pin it", value_text(readings.at(name).value))));
  }
  if (rows.empty() && facts.identity.is_seen()) {
    rows.push_back({.id = k_payload, .summary = "every payload that it runs is pinned"});
  }
  return rows;
}

Rows compare_with_profile(const Context& context, const Profile& profile, const Readings& readings,
                          const Facts& facts) {
  const ProfileFile& file = context.item().preflight->file;
  const ModelProfile* model = model_in(profile, facts);
  PinnedValues values = model == nullptr ? PinnedValues() : model->values;
  values.insert(profile.pins.begin(), profile.pins.end());
  Rows rows;
  for (const auto& [name, pinned] : values) {
    if (!needs_generation(name) && !is_setting(name)) {
      rows.push_back(without_unproven_gpu(value_row(name, pinned, readings, file, model, facts), facts));
    }
  }
  if (model == nullptr && !profile.models.empty()) {
    std::vector<std::string> names;
    std::ranges::transform(profile.models, std::back_inserter(names),
                           [](const auto& entry) { return entry.first; });
    rows.push_back(
        gate(context,
             {.id = k_model,
              .status = Status::fail,
              .reason = "unknown_model",
              .headline = "another model: " + model_label(facts)},
             fmt::format("the profile has measured {}, and not {}", join(names, ", "), model_label(facts))));
  }
  if (model != nullptr || profile.models.empty()) {
    std::ranges::move(compare_settings(values, facts), std::back_inserter(rows));
  }
  std::ranges::move(unpinned_payloads(context, values, readings, facts), std::back_inserter(rows));
  return rows;
}

/// A probe that finds nothing is left out, unless a profile that lacks it would hide a payload.
Rows measured_pin_rows(const Preflight& preflight, const Readings& readings) {
  Rows rows;
  for (const auto& [name, reading] : readings) {
    const bool is_probe = std::ranges::count(preflight.file.probes, name, &PinProbe::name) > 0;
    const bool is_shipped = std::ranges::count(shipped_pins(), name, &PinProbe::name) > 0;
    if (reading || !is_probe || !is_shipped || preflight.file.is_build(name) ||
        name.starts_with("metal_tensor")) {
      rows.push_back(measured_row(preflight.file.is_pin(name) ? k_pin : k_model, name, reading));
    }
    if (preflight.file.is_build(name) && reading.value.text().ends_with("-dirty")) {
      rows.back() = pinned_row(k_pin, name, {.value = "a clean build"}, reading,
                               Miss{"a dirty build", "No commit names a tree with changes in it."});
    }
  }
  return rows;
}

/// Returns the headline for passing rows that did not verify the settings.
std::string qualified_pass(const Rows& rows) {
  const bool holds = std::ranges::all_of(rows, [](const Row& row) { return row.headline.empty(); });
  return holds && std::ranges::count(rows, "not_pinned", &Row::reason) > 0
             ? "it is the build that was measured, but the profile does not pin its settings"
             : "";
}

} // namespace

Task<Rows> check_pins(Context& context) {
  const Preflight& preflight = *context.item().preflight;
  const Arm arm = co_await describe(context, context.item().arm);
  const Readings readings = co_await read_identity(context, arm);
  const std::vector<const Profile*> best = best_profiles(preflight, arm.facts, readings);
  std::vector<std::string> names;
  std::ranges::transform(best, std::back_inserter(names), &Profile::name);
  Row row{.id = k_profile,
          .summary =
              fmt::format("{} on {}, by the {} route", trim(arm.facts.engine + " " + arm.facts.version),
                          platform_of(preflight, arm.facts), arm.facts.identity.route),
          .data = Json::object({{"platform", platform_of(preflight, arm.facts)},
                                {"version", arm.facts.version},
                                {"profile", best.size() == 1 ? names[0] : ""},
                                {"profiles_sha256", preflight.file.sha256}}),
          .notable = true};
  Rows rows;
  if (preflight.measuring) {
    rows = measured_pin_rows(preflight, readings);
    std::ranges::move(measure_settings(arm.facts), std::back_inserter(rows));
  } else if (best.empty()) {
    row = unknown_pair(context, arm.facts, row);
  } else if (best.size() > 1) {
    row.status = Status::unresolved;
    row.reason = "ambiguous";
    row.headline = "several profiles match";
    row.summary =
        fmt::format("{} all match, and no pin that can be read tells them apart", join(names, ", "));
  } else {
    row.summary = fmt::format("profile {}: {}", names[0], row.summary);
    rows = compare_with_profile(context, *best[0], readings, arm.facts);
    row.headline = qualified_pass(rows);
  }
  rows.insert(rows.begin(), row);
  co_return rows;
}

} // namespace assay::checks
