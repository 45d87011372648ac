#pragma once

// An arm's readings are compared with expected values, which come from its profile or from a baseline arm.
// Nothing is expected while a profile is being measured.

#include "checks/common/capabilities.hpp"
#include "protocol/row.hpp"

namespace assay::checks {

/// Returns the platform that the step names, or else the one where the arm was seen to run.
std::string platform_of(const Preflight& preflight, const Facts& facts);

/// Reads what can be known of the arm's code and model without asking it to generate.
Task<Readings> read_identity(Context& context, const Arm& arm);

/// Returns the pins of the profile that the readings contradict.
std::vector<std::string> contradicted_pins(const ProfileFile& file, const Profile& profile,
                                           const Readings& readings);

/// Returns the profiles for the arm's platform and version that its readings contradict least.
std::vector<const Profile*> best_profiles(const Preflight& preflight, const Facts& facts,
                                          const Readings& readings);

/// Finds the model by its name, or else by its digest. Returns null if the profile lacks it.
const ModelProfile* model_in(const Profile& profile, const Facts& facts);

/// Returns what the arm's profile expects of its model, or nothing if there is no single profile or it is
/// being measured.
Task<std::optional<ModelProfile>> expected_of(Context& context, const Arm& arm);

/// How a value that was read differs from the one expected.
struct Miss {
  std::string headline;
  std::string cause;
};

/// Returns the row for one value of a profile. `miss` is given if it was read, and differs.
Row pinned_row(std::string_view id, const std::string& name, const Pinned& pinned, const Reading& reading,
               const std::optional<Miss>& miss);

/// Returns the row that hands a reading to `profile measure`.
Row measured_row(std::string_view id, const std::string& name, const Reading& reading);

/// Returns the row for a check that has no expected values.
Row nothing_pinned(std::string_view id, const std::string& what);

/// Turns a baseline's readings into expected values.
PinnedValues as_expected(const Readings& readings);

/// Formats a value for display, with hashes cut short.
std::string value_text(const Json& value);

/// True if two profiles' canaries agree as closely as a preflight demands.
bool canaries_agree(const Json& expected, const Json& seen);

} // namespace assay::checks
