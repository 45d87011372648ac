#pragma once

#include "config/pins.hpp"

namespace assay {

/// Holds one value of a profile, which is measured, carried from another profile, or declared unobservable.
struct Pinned {
  Json value;
  std::string carried; ///< It names the profile that the value came from.
  std::string why;
  std::string check;        ///< This command justified carrying the value.
  std::string unobservable; ///< It says why there is no value.
  int line = 0;

  bool is_measured() const { return carried.empty() && unobservable.empty(); }
};
ASSAY_RECORD(Pinned, value, carried, why, check, unobservable, line)

/// The keys are names. A value in a group has one such as "ladder.512x288".
using PinnedValues = std::map<std::string, Pinned>;

struct ModelProfile {
  PinnedValues values;
  int ladder_tolerance = 0;
  double score_tolerance = 0.1;
  int line = 0;
};
ASSAY_RECORD(ModelProfile, values, ladder_tolerance, score_tolerance, line)

/// Records what one build was measured to do on one platform.
struct Profile {
  std::string name;
  std::string platform;
  std::string engine;
  std::string version; ///< This pattern must match the whole version string.
  PinnedValues pins;
  std::map<std::string, ModelProfile> models;
  int line = 0;

  bool is_for(const std::string& its_platform, const std::string& its_engine) const;
  bool admits(const std::string& its_version) const;
};
ASSAY_RECORD(Profile, name, platform, engine, version, pins, models, line)

struct ProfileFile {
  std::string path;
  std::string sha256;
  /// The file's own come first, then the shipped ones that they do not replace.
  std::vector<PinProbe> probes;
  std::vector<Profile> profiles;

  /// Throws UsageError.
  const Profile& named(const std::string& name) const;
  /// Whether the value names a payload's build.
  bool is_build(const std::string& name) const;
  /// Whether the value describes the code, and so is kept in a profile's pins and never carried.
  bool is_pin(const std::string& name) const;
};
ASSAY_RECORD(ProfileFile, path, sha256, probes, profiles)

/// Throws UsageError. With `may_be_new`, a file that does not exist has no profiles.
ProfileFile read_profiles(const fs::path& path, bool may_be_new = false);

/// Whether two values agree. Builds agree on a common prefix of seven or more digits of their commits, unless
/// one is dirty.
bool same_value(const Json& a, const Json& b, bool is_build);

/// Reads "512x288" as a width and a height, each at most 8,192.
std::optional<std::pair<int, int>> parse_image_size(std::string_view text);

/// Says what `profile measure` does besides measuring.
struct Measuring {
  std::string name;
  std::string from;
  std::string why;
  std::map<std::string, std::string> checks; ///< These commands justify carrying, by value or group.
  std::vector<int> budgets;                  ///< These image token budgets are pinned.
};
ASSAY_RECORD(Measuring, name, from, why, checks, budgets)

/// Describes a step that compares an arm with its profile, or measures one.
struct Preflight {
  ProfileFile file;
  std::string platform; ///< If empty, it is named after where the server runs.
  std::string host_platform;
  std::string ledger;
  std::optional<Measuring> measuring;
};
ASSAY_RECORD(Preflight, file, platform, host_platform, ledger, measuring)

/// Names this machine and its accelerator, whether or not that is in use, as in "macos-arm64-metal".
std::string own_platform();

/// Returns the checks that a preflight runs if it names none.
std::vector<std::string> preflight_checks();

} // namespace assay
