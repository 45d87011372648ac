#include "checks/profile/expected.hpp"

#include "base/hash.hpp"

namespace assay::checks {

namespace {

constexpr std::size_t k_digest_length = 64;
constexpr std::size_t k_shown_digits = 12;

Reading known(const Json& value, const std::string& source, const std::string& otherwise) {
  const bool empty = value.is_null() || value == Json("") || value == Json::array();
  return empty ? Reading{.absent = otherwise} : Reading{value, source};
}

Reading of_file(const HashedFile& file, const std::string& route) {
  return known(file.sha256, fmt::format("{} ({})", file.path, route),
               file.path + (file.replaced ? " was replaced after the server loaded it; restart the server"
                                          : " cannot be read"));
}

Readings readings_in(const Facts& facts) {
  const Identity& identity = facts.identity;
  const Weights& weights = facts.weights;
  Readings readings = identity.readings;
  readings.erase("settings"); // Each of them is compared on its own.
  // These follow from what is pinned, and pinning them would make every preflight need the server's log.
  readings.erase("cache_on_cpu");
  readings.erase("flash_attention");
  std::vector<std::string> loads;
  for (const auto& [name, file] : identity.pinnable()) {
    readings["libraries." + name] = of_file(file, identity.route);
    if (is_engine_library(file.path)) {
      loads.push_back(name);
    }
  }
  readings["executable"] =
      identity.is_seen() ? of_file(identity.executable, identity.route) : Reading{.absent = identity.absent};
  readings["loads"] =
      identity.is_seen() ? Reading{loads, "its processes"} : Reading{.absent = identity.absent};
  readings["toolchain"] =
      known(identity.toolchain, "its libraries",
            identity.is_seen() ? "its libraries' names omit the release" : identity.absent);
  readings["devices"] =
      known(identity.devices, identity.is_seen() ? "its processes" : "the engine", identity.absent);
  readings["digest"] = known(weights.sha256, weights.source, weights.source);
  readings["template"] = known(facts.chat_template.empty() ? "" : sha256(facts.chat_template), "the engine",
                               "the engine does not show it");
  const auto add_if_known = [&](const char* name, const Json& value, const char* source) {
    if (const Reading reading = known(value, source, "")) {
      readings[name] = reading;
    }
  };
  add_if_known("image", identity.image, "the container");
  add_if_known("manifest", weights.manifest, "the engine");
  add_if_known("projector", weights.projector_sha256, "file");
  add_if_known("stride", facts.image_stride, "the model's files");
  add_if_known("image_limits", join(facts.image_limits, ", "), "the model's files and the server's flags");
  return readings;
}

} // namespace

std::string platform_of(const Preflight& preflight, const Facts& facts) {
  const bool is_here =
      facts.identity.route == "native" || facts.identity.route == "container" || facts.launched;
  return !preflight.platform.empty() ? preflight.platform : (is_here ? preflight.host_platform : "remote");
}

Task<Readings> read_identity(Context& context, const Arm& arm) {
  const Context::Sharing sharing(context);
  const Preflight& preflight = *context.item().preflight;
  Readings readings = readings_in(arm.facts);
  Probe probe{.waves = {{arm.name}}};
  std::vector<Request>& requests = probe.waves[0].requests;
  for (const PinProbe& pin : preflight.file.probes) {
    const auto is_same = [&](const PinProbe& shipped) {
      return shipped.always && to_json(shipped) == to_json(pin);
    };
    if (applies(pin, arm.facts) && contains(platform_of(preflight, arm.facts), pin.device) &&
        std::ranges::none_of(shipped_pins(), is_same)) {
      requests.push_back({.action = Action::pin, .arguments = {.pin = pin}});
    }
  }
  if (!requests.empty()) {
    const Observation observation = co_await context.observe(probe);
    for (std::size_t i = 0; i < requests.size(); ++i) {
      readings[requests[i].arguments.pin->name] =
          observation.replies.at(i).inspection.reading.value_or(Reading{.absent = "the arm is no server"});
    }
  }
  co_return readings;
}

std::vector<std::string> contradicted_pins(const ProfileFile& file, const Profile& profile,
                                           const Readings& readings) {
  std::vector<std::string> names;
  for (const auto& [name, pinned] : profile.pins) {
    const auto reading = readings.find(name);
    if (reading != readings.end() && reading->second && pinned.unobservable.empty() &&
        !same_value(pinned.value, reading->second.value, file.is_build(name))) {
      names.push_back(name);
    }
  }
  return names;
}

std::vector<const Profile*> best_profiles(const Preflight& preflight, const Facts& facts,
                                          const Readings& readings) {
  std::map<std::size_t, std::vector<const Profile*>> by_misses;
  for (const Profile& profile : preflight.file.profiles) {
    if (profile.is_for(platform_of(preflight, facts), facts.engine) && profile.admits(facts.version)) {
      by_misses[contradicted_pins(preflight.file, profile, readings).size()].push_back(&profile);
    }
  }
  if (by_misses.empty()) {
    return {};
  }
  // If the arm fails every profile, the choice does not matter, and the last is likely the newest.
  const auto& [misses, best] = *by_misses.begin();
  return misses == 0 ? best : std::vector{best.back()};
}

const ModelProfile* model_in(const Profile& profile, const Facts& facts) {
  const ModelProfile* same_digest = nullptr;
  for (const auto& [name, model] : profile.models) {
    if (lower(without_default_tag(name)) == lower(without_default_tag(model_label(facts)))) {
      return &model;
    }
    if (model.values.contains("digest") && model.values.at("digest").value == Json(facts.weights.sha256)) {
      same_digest = &model;
    }
  }
  return same_digest;
}

Task<std::optional<ModelProfile>> expected_of(Context& context, const Arm& arm) {
  const Preflight& preflight = *context.item().preflight;
  const Readings readings = co_await read_identity(context, arm);
  const std::vector<const Profile*> best = best_profiles(preflight, arm.facts, readings);
  const ModelProfile* model =
      best.size() == 1 && !preflight.measuring ? model_in(*best[0], arm.facts) : nullptr;
  if (model == nullptr) {
    co_return std::nullopt;
  }
  ModelProfile all = *model;
  all.values.insert(best[0]->pins.begin(), best[0]->pins.end());
  co_return all;
}

std::string value_text(const Json& value) {
  const std::string text =
      value.is_string() ? value.text() : replace_all(replace_all(value.dump(), "\"", ""), ",", ", ");
  return text.size() == k_digest_length && !contains(text, " ") ? text.substr(0, k_shown_digits)
                                                                : std::string(head(text, 200));
}

Row pinned_row(std::string_view id, const std::string& name, const Pinned& pinned, const Reading& reading,
               const std::optional<Miss>& miss) {
  Row row{.id = std::string(id),
          .case_name = name,
          .status = Status::skip,
          .data = Json::object(
              {{"expected", pinned.value},
               {"seen", reading.value},
               {"source", reading.source},
               {"provenance",
                pinned.is_measured() ? "measured" : (pinned.carried.empty() ? "unobservable" : "carried")}})};
  if (!pinned.unobservable.empty()) {
    row.reason = "unobservable";
    row.summary = "declared unobservable: " + pinned.unobservable +
                  (reading ? "; it now reads " + value_text(reading.value) : "");
  } else if (!reading && !pinned.carried.empty()) {
    row.reason = "carried";
    row.summary =
        fmt::format("carried from {}, as {}; not probed: {}", pinned.carried, pinned.why, reading.absent);
    row.notable = true;
  } else if (!reading) {
    row.reason = "unverified";
    row.summary = fmt::format("pinned to {}, but {}", value_text(pinned.value), reading.absent);
    row.headline = "pinned values cannot be seen";
  } else if (miss) {
    row.status = Status::fail;
    row.reason = "moved";
    row.headline = miss->headline;
    row.failure = Failure{value_text(pinned.value), value_text(reading.value), miss->cause};
    row.summary =
        fmt::format("expected {}; saw {}. {}", row.failure->expected, row.failure->seen, miss->cause);
  } else {
    row.status = Status::pass;
    row.summary =
        value_text(reading.value) + (pinned.carried.empty() ? "" : ", as carried from " + pinned.carried);
  }
  return row;
}

Row measured_row(std::string_view id, const std::string& name, const Reading& reading) {
  return {.id = std::string(id),
          .case_name = name,
          .status = reading ? Status::pass : Status::skip,
          .reason = reading ? "measured" : "unobservable",
          .summary = reading ? value_text(reading.value) : reading.absent,
          .data = Json::object({{"reading", to_json(reading)}})};
}

Row nothing_pinned(std::string_view id, const std::string& what) {
  return {.id = std::string(id), .status = Status::skip, .reason = "not_applicable", .summary = what};
}

PinnedValues as_expected(const Readings& readings) {
  PinnedValues values;
  for (const auto& [name, reading] : readings) {
    values[name] = {.value = reading.value,
                    .unobservable = reading ? "" : "on the baseline, " + reading.absent};
  }
  return values;
}

} // namespace assay::checks
