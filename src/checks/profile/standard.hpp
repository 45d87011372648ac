#pragma once

// What an arm's readings are held against: its profile, a baseline arm, or nothing while it is being
// measured.

#include "checks/common/capabilities.hpp"
#include "protocol/row.hpp"

namespace assay::checks {

/// The platform that the step names, or else the one where the arm was seen to run.
std::string platform_of(const Preflight& preflight, const Facts& facts);

/// What can be read of the arm's code and model without asking it to generate.
Task<Readings> read_identity(Context& context, const Arm& arm);

/// The pins of the profile that the readings contradict.
std::vector<std::string> contradicted_pins(const ProfileFile& file, const Profile& profile,
                                           const Readings& readings);

/// The profiles for the arm's platform and version that its readings contradict least.
std::vector<const Profile*> best_profiles(const Preflight& preflight, const Facts& facts,
                                          const Readings& readings);

/// By the model's name or else its digest; null if the profile lacks it.
const ModelProfile* model_in(const Profile& profile, const Facts& facts);

/// What the arm's one profile says of its model; absent if there is none, or it is being measured.
Task<std::optional<ModelProfile>> expected_of(Context& context, const Arm& arm);

/// How a value that was read differs from the one expected.
struct Miss {
  std::string headline;
  std::string cause;
};

/// The row for one value of a profile. `miss` is given if it was read, and differs.
Row pinned_row(std::string_view id, const std::string& name, const Pinned& pinned, const Reading& reading,
               const std::optional<Miss>& miss);

/// The row that hands a reading to `profile measure`.
Row measured_row(std::string_view id, const std::string& name, const Reading& reading);

/// The row for a check that has nothing to hold the arm against.
Row nothing_pinned(std::string_view id, const std::string& what);

/// A baseline's readings, as values to expect.
PinnedValues as_expected(const Readings& readings);

/// A value for people: hashes are cut short.
std::string value_text(const Json& value);

/// Whether two profiles' canaries agree as closely as a preflight demands.
bool canary_holds(const Json& expected, const Json& seen);

} // namespace assay::checks
