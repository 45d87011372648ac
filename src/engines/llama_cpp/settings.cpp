#include "engines/llama_cpp/settings.hpp"

#include "engines/common/flags.hpp"
#include "engines/identity/locate.hpp"

#include <fmt/format.h>

namespace assay::engine::llama_cpp {

namespace {

/// Returns the model file's defaults, overridden by the process's flags, to which a wrapper may have added. A
/// default that a variable may have replaced is left out.
Json sampling_of(const host::ProcessView& engine, const model::Metadata& metadata) {
  const Json variables = sampling_variables(engine.environment, k_variable_prefix);
  Json sampling = Json::object();
  for (const auto& [option, value] : metadata.sampling.members()) {
    if (!variables.has(option)) {
      sampling.set(option, value);
    }
  }
  return sampling.update(launch_sampling({.command = engine.arguments}));
}

} // namespace

void apply_metadata(const Location& location, const model::Metadata& metadata, Facts& facts) {
  // The flags of a server that assay did not launch may have overridden these.
  facts.asked_sampling =
      facts.launched ? sampling_of(location.engine(), metadata).update(facts.asked_sampling) : Json();
}

std::optional<Projector> projector(const ArmSpec& started) {
  const auto file = launch_setting(started, {"--mmproj", "-mm"}, "LLAMA_ARG_MMPROJ");
  if (!file) {
    return std::nullopt;
  }
  Projector found{.file = *file};
  for (const auto& [flag, variable] : {std::pair("--image-min-tokens", "LLAMA_ARG_IMAGE_MIN_TOKENS"),
                                       {"--image-max-tokens", "LLAMA_ARG_IMAGE_MAX_TOKENS"}}) {
    if (const auto count = launch_count(started, {flag}, variable)) {
      found.limits.push_back(fmt::format("{} {}", flag, *count));
    }
  }
  return found;
}

} // namespace assay::engine::llama_cpp
