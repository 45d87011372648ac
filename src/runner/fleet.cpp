#include "runner/fleet.hpp"

#include "engine/launch.hpp"
#include "host/host.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

#include <limits>

namespace assay::runner {

namespace {

/// Caches fill after loading, and macOS lets the GPU have only about this much.
constexpr double k_usable_share = 0.7;
/// An arm that has loaded once is given this, and this many times what it took, to load again.
constexpr Seconds k_least_reload_patience{90};
constexpr double k_reload_factor = 6;

constexpr double k_unbounded = std::numeric_limits<double>::infinity();

std::string without_null_suffix(const std::string& arm) {
  return arm.substr(0, arm.size() - (arm.ends_with(k_null_suffix) ? k_null_suffix.size() : 0));
}

double bytes_named_by(const ArmSpec& arm, const fs::path& directory) {
  double bytes = 0;
  for (const std::string& word : arm.command) {
    std::error_code failure;
    const auto size = fs::file_size(directory / word, failure);
    bytes += failure ? 0 : static_cast<double>(size);
  }
  return bytes;
}

void require_unchanged(const std::string& arm, const Facts& before, const Facts& now) {
  for (const auto& [what, changed] :
       {std::pair("executable", before.executable_sha256 != now.executable_sha256),
        {"version", before.version != now.version},
        {"model", before.weights.name != now.weights.name || before.weights.sha256 != now.weights.sha256}}) {
    if (changed) {
      throw UsageError("arm {}: its {} has changed since the run began; start a new run", arm, what);
    }
  }
}

} // namespace

Fleet::Fleet(const Plan& plan, const Environment& environment)
    : m_plan(plan), m_capacity(plan.memory ? static_cast<double>(*plan.memory)
                                           : k_usable_share * static_cast<double>(host::available_memory())) {
  for (const ArmSpec& spec : plan.arms) {
    const RevealedArm arm = reveal(spec, environment);
    for (const auto* words : {&arm.spec.command, &arm.spec.stop}) {
      if (!words->empty()) {
        engine::program_of(arm.spec, *words, plan.directory);
      }
    }
    if (!spec.engine.empty()) {
      engine::dialect_named(spec.engine);
    }
    for (const std::string& name : {spec.name, spec.name + std::string(k_null_suffix)}) {
      m_members[name].state = {.arm = arm, .directory = plan.directory};
      m_members[name].state.arm.spec.name = name;
    }
  }
}

Fleet::Member& Fleet::member(const std::string& arm) {
  return m_members.at(arm);
}

const Fleet::Member& Fleet::member(const std::string& arm) const {
  return m_members.at(arm);
}

bool Fleet::is_loaded(const std::string& arm) {
  return member(arm).server && member(arm).server->healthy();
}

double Fleet::expected_footprint(const std::string& arm) const {
  const Member& original = member(without_null_suffix(arm));
  const ArmSpec& spec = original.state.arm.spec;
  if (!spec.launched()) {
    return 0;
  }
  // A GPU's memory and a container's cannot be seen from here, and a stop command may end both launches.
  if (!spec.stop.empty() || (!m_plan.memory && host::has_discrete_gpu())) {
    return k_unbounded;
  }
  if (original.footprint) {
    return static_cast<double>(*original.footprint);
  }
  double guess = bytes_named_by(spec, m_plan.directory);
  for (const auto& [name, other] : m_members) {
    guess = std::max(guess, static_cast<double>(other.footprint.value_or(0)));
  }
  return 2 * guess;
}

bool Fleet::fit_together(const std::vector<std::string>& arms) const {
  double total = 0;
  int launched = 0;
  for (const std::string& arm : arms) {
    total += expected_footprint(arm);
    launched += is_attached(arm) ? 0 : 1;
  }
  return launched <= 1 || total <= m_capacity;
}

void Fleet::launch(const std::string& arm) {
  Member& self = member(arm);
  if (const Member& original = member(without_null_suffix(arm)); !self.state.facts) {
    self.state.dialect = original.state.dialect;
    self.state.facts = original.state.facts;
    self.state.pace = original.state.pace;
  }
  fs::path log;
  while (log.empty() || fs::exists(log)) {
    log = m_logs / fmt::format("{}-{}.log", arm, ++self.launches);
  }
  self.server = std::make_unique<engine::Server>(self.state, log);
}

void Fleet::await(const std::string& arm, Instant launched, Instant deadline) {
  Member& self = member(arm);
  const Seconds patience =
      self.load_time > Seconds()
          ? std::min(m_plan.start_timeout, k_least_reload_patience + (k_reload_factor * self.load_time))
          : m_plan.start_timeout;
  try {
    self.server->await_ready(std::min(deadline, launched + patience));
  } catch (const Unanswered& unanswered) {
    if (Clock::now() < deadline) {
      self.failure = unanswered;
    }
    throw;
  }
  self.load_time = Clock::now() - launched;
  if (const auto expected = m_expected.find(arm); expected != m_expected.end()) {
    require_unchanged(arm, expected->second, *self.state.facts);
  }
}

void Fleet::load(const std::vector<std::string>& arms, Instant deadline) {
  std::vector<std::string> missing;
  for (const std::string& arm : arms) {
    if (const auto& failure = member(arm).failure) {
      throw Unanswered(*failure);
    }
    if (!is_loaded(arm)) {
      member(arm).server.reset();
      missing.push_back(arm);
    }
  }
  if (missing.empty()) {
    return;
  }
  std::vector<std::string> kept = arms;
  for (auto& [name, other] : m_members) {
    if (other.server && !has(arms, name)) {
      kept.push_back(name);
      if (!is_attached(name) && !fit_together(kept)) {
        other.server.reset();
        kept.pop_back();
      }
    }
  }

  const Instant launched = Clock::now();
  try {
    std::ranges::for_each(missing, [&](const std::string& arm) { launch(arm); });
    std::ranges::for_each(missing, [&](const std::string& arm) { await(arm, launched, deadline); });
  } catch (const Unanswered&) {
    std::ranges::for_each(missing, [&](const std::string& arm) { member(arm).server.reset(); });
    throw;
  }
}

void Fleet::unload_all() {
  for (auto& [name, other] : m_members) {
    if (!is_attached(name)) {
      other.server.reset();
    }
  }
}

void Fleet::give_floor_to(const std::string& arm) {
  for (auto& [name, other] : m_members) {
    if (other.server) {
      other.server->freeze(!arm.empty() && name != arm);
    }
  }
}

void Fleet::weigh() {
  for (auto& [name, other] : m_members) {
    if (other.server && other.state.facts && !is_attached(name)) {
      other.footprint = std::max({other.footprint.value_or(0), other.server->resident_bytes(),
                                  other.state.facts->weights.bytes.value_or(0)});
    }
  }
}

} // namespace assay::runner
