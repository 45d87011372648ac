#include "runner/arm_pool.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "engines/command_line/program.hpp"
#include "engines/identity/identity.hpp"
#include "engines/mirror.hpp"
#include "engines/process/command.hpp"
#include "engines/process/launch.hpp"
#include "engines/server/server.hpp"
#include "engines/table.hpp"
#include "system/family.hpp"

#include <limits>

namespace assay::runner {

namespace {

/// Caches fill after loading, and macOS lets the GPU have only about this much.
constexpr double k_usable_share = 0.7;
/// An arm that has loaded once may take this long, plus this many times its earlier time, to load again.
constexpr Seconds k_least_reload_patience{90};
constexpr double k_reload_factor = 6;

constexpr double k_unbounded = std::numeric_limits<double>::infinity();

std::string without_null_suffix(const std::string& arm) {
  return arm.substr(0, arm.size() - (arm.ends_with(k_null_suffix) ? k_null_suffix.size() : 0));
}

bool is_twin(const std::string& arm) {
  return arm.ends_with(k_twin_suffix);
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
  if (const std::vector<std::string> changes = differences(before, now); !changes.empty()) {
    throw UsageError("arm {}: its {} has changed since the run began; start a new run", arm, changes[0]);
  }
}

} // namespace

ArmPool::ArmPool(const Plan& plan, Environment secrets)
    : m_plan(plan), m_secrets(std::move(secrets)),
      m_capacity(plan.memory ? static_cast<double>(*plan.memory)
                             : k_usable_share * static_cast<double>(host::available_memory())) {
  bool may_build = false;
  for (const Item& item : plan.items) {
    may_build = may_build || (item.command && item.role() != Role::precondition && item.role() != Role::fact);
    if (item.command) {
      reveal(item.command->command, m_secrets);
    }
    for (const std::string& name : item.arms()) {
      if (!m_members.contains(name)) {
        add_member(plan.arm(name), may_build);
      }
    }
  }
  for (const ArmSpec& spec : plan.arms) {
    if (!m_members.contains(spec.name)) {
      add_member(spec, may_build);
    }
  }
}

void ArmPool::add_member(const ArmSpec& spec, bool may_be_built) {
  const RevealedArm arm = reveal(spec, m_secrets);
  const fs::path directory = fs::path(m_plan.directory) / spec.directory;
  for (const auto* words : {&arm.spec.command, &arm.spec.stop, &arm.spec.via, &arm.spec.log_command}) {
    if (!words->empty() && !may_be_built && spec.directory.empty()) {
      engine::program_of(arm.spec, *words, directory);
    }
  }
  if (!spec.engine.empty()) {
    engine::engine_named(spec.engine);
  }
  for (const std::string& name :
       {spec.name, spec.name + std::string(k_null_suffix), spec.name + std::string(k_twin_suffix)}) {
    engine::ArmState& state = m_members[name].state;
    state = {.arm = arm, .directory = directory};
    state.arm.spec.name = name;
    m_members[name].awaits_mirror = spec.mirror == MirrorUse::only || is_twin(name);
    if (!is_twin(name)) {
      state.log.read_from(engine::named_log_source(arm.spec, directory));
    }
  }
}

ArmPool::Member& ArmPool::member(const std::string& arm) {
  return m_members.at(arm);
}

const ArmPool::Member& ArmPool::member(const std::string& arm) const {
  return m_members.at(arm);
}

bool ArmPool::is_loaded(const std::string& arm) {
  return member(arm).server && member(arm).server->healthy();
}

double ArmPool::expected_footprint(const std::string& arm) const {
  const Member& original = member(without_null_suffix(arm));
  const ArmSpec& spec = original.state.arm.spec;
  // Programs run one at a time, and `load` gives them the machine to themselves.
  if (!spec.launched() || !spec.is_server()) {
    return 0;
  }
  // A container's memory cannot be seen from here, and a stop command may end both launches.
  if (!spec.stop.empty()) {
    return k_unbounded;
  }
  if (original.footprint) {
    return static_cast<double>(*original.footprint);
  }
  if (is_twin(arm)) {
    return 0;
  }
  double guess = bytes_named_by(spec, m_plan.directory);
  for (const auto& [name, other] : m_members) {
    guess = std::max(guess, static_cast<double>(other.footprint.value_or(0)));
  }
  return 2 * guess;
}

bool ArmPool::fit_together(const std::vector<std::string>& arms) const {
  double total = 0;
  int launched = 0;
  std::vector<std::string> servers;
  for (const std::string& arm : arms) {
    total += expected_footprint(arm);
    launched += is_attached(arm) ? 0 : 1;
    if (!is_attached(arm) && member(arm).state.arm.spec.is_server()) {
      servers.push_back(without_null_suffix(arm));
    }
  }
  const bool fit_the_gpus = m_plan.memory || !host::has_discrete_gpu() || m_gpus.fit_together(servers);
  return launched <= 1 || (total <= m_capacity && fit_the_gpus);
}

void ArmPool::put_on_mirror(const std::string& arm) {
  Member& self = member(arm);
  const fs::path folder =
      m_logs.parent_path() / "mirrors" / slug(without_twin_suffix(without_null_suffix(arm)));
  try {
    self.state.arm.spec =
        engine::on_mirror(self.state.arm.spec, {self.state.directory, fs::absolute(folder)});
  } catch (const Error& error) {
    self.failure = {Unanswered::Why::not_started, arm, error.what()};
    throw Unanswered(*self.failure);
  }
  self.awaits_mirror = false;
}

void ArmPool::launch(const std::string& arm) {
  Member& self = member(arm);
  if (const Member& original = member(without_null_suffix(arm)); !self.state.facts) {
    self.state.kind = original.state.kind;
    self.state.facts = original.state.facts;
    self.state.rates = original.state.rates;
  }
  const ArmSpec& spec = self.state.arm.spec;
  if (const auto cause = spec.launched() ? engine::why_not_runnable(spec, spec.command, self.state.directory)
                                         : std::nullopt) {
    throw Unanswered{Unanswered::Why::not_started, arm, *cause};
  }
  const fs::path log = unused_path(m_logs, slug(arm), ".log");
  if (spec.is_server()) {
    self.server = std::make_unique<engine::Server>(self.state, log);
  } else {
    self.server = std::make_unique<engine::Program>(self.state, log, arm.ends_with(k_null_suffix));
  }
}

void ArmPool::await(const std::string& arm, Instant launched, Instant deadline) {
  Member& self = member(arm);
  const bool is_first = !self.state.facts;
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
  } catch (const UsageError& error) {
    // A wrapper may keep the mirror from the engine, which is no mistake of the user's.
    if (!is_twin(arm)) {
      throw;
    }
    self.failure = {Unanswered::Why::not_started, arm, error.what()};
    throw Unanswered(*self.failure);
  }
  self.load_time = Clock::now() - launched;
  if (const auto expected = m_expected.find(arm); expected != m_expected.end()) {
    require_unchanged(arm, expected->second, *self.state.facts);
  }
  if (is_first && is_attached(arm) && !m_may_share_a_server) {
    require_apart(arm);
  }
}

/// On a GPU the arms start one after another, so that the memory of each can be told apart.
void ArmPool::launch_all(const std::vector<std::string>& arms, Instant deadline) {
  if (!m_gpus.has_gpus()) {
    const Instant launched = Clock::now();
    std::ranges::for_each(arms, [&](const std::string& arm) { launch(arm); });
    std::ranges::for_each(arms, [&](const std::string& arm) { await(arm, launched, deadline); });
    return;
  }
  for (const std::string& arm : arms) {
    std::vector<std::string> loaded;
    for (const auto& [name, other] : m_members) {
      if (other.server) {
        loaded.push_back(name);
      }
    }
    // A program holds nothing between its requests, and an attached server is another program.
    const bool is_counted = !is_attached(arm) && member(arm).state.arm.spec.is_server();
    const GpuLedger::Bytes before = is_counted ? m_gpus.open(arm, loaded) : m_gpus.in_use();
    const Instant launched = Clock::now();
    launch(arm);
    await(arm, launched, deadline);
    m_gpus.charge(arm, before);
  }
}

/// A server that is compared with itself always passes.
void ArmPool::require_apart(const std::string& arm) {
  for (auto& [name, other] : m_members) {
    const auto compares_them = [&](const Item& item) {
      const auto is_candidate = [&](const std::string& own) {
        return item.arm == own || (item.bench && has(item.bench->others, own));
      };
      return (item.base == name && is_candidate(arm)) || (item.base == arm && is_candidate(name));
    };
    if (name != arm && other.server && other.state.facts &&
        std::ranges::any_of(m_plan.items, compares_them) && member(arm).server->is_same_as(*other.server)) {
      throw UsageError("arms {} and {} are one server with one model, so there is nothing to compare; `assay "
                       "check` tests one server",
                       std::min(arm, name), std::max(arm, name));
    }
  }
}

void ArmPool::load(const std::vector<std::string>& arms, Instant deadline) {
  std::vector<std::string> missing;
  for (const std::string& arm : arms) {
    if (const auto& failure = member(arm).failure) {
      throw Unanswered(*failure);
    }
    if (member(arm).awaits_mirror) {
      put_on_mirror(arm);
    }
    if (!is_loaded(arm)) {
      member(arm).server.reset();
      missing.push_back(arm);
    }
  }
  if (missing.empty()) {
    return;
  }
  const bool runs_programs = std::ranges::any_of(
      arms, [&](const std::string& arm) { return !member(arm).state.arm.spec.is_server(); });
  std::vector<std::string> kept = arms;
  for (auto& [name, other] : m_members) {
    if (other.server && !has(arms, name) && other.state.arm.spec.is_server()) {
      kept.push_back(name);
      if (!is_attached(name) && (runs_programs || !fit_together(kept))) {
        other.server.reset();
        kept.pop_back();
      }
    }
  }

  try {
    launch_all(missing, deadline);
  } catch (const Unanswered&) {
    std::ranges::for_each(missing, [&](const std::string& arm) { member(arm).server.reset(); });
    throw;
  }
}

void ArmPool::unload_all() {
  for (auto& [name, other] : m_members) {
    if (!is_attached(name)) {
      other.server.reset();
    }
  }
}

void ArmPool::prepare_for(std::size_t step) {
  const Item& item = m_plan.items.at(step);
  for (auto& [name, other] : m_members) {
    const auto uses = [&](const Item& later) { return has(later.arms(), name); };
    const auto rest = m_plan.items.begin() + static_cast<std::ptrdiff_t>(step);
    // A command may rebuild an engine, or need its memory.
    if (other.server && (item.command || item.fresh || std::none_of(rest, m_plan.items.end(), uses))) {
      other.server.reset();
    }
  }
  if (item.log) {
    member(item.arm).state.log.open_window();
  }
}

Reply ArmPool::run_without_engine(const std::string& arm, const Request& request, Instant deadline) {
  if (request.action == Action::inspect) {
    return {.inspection = {.facts = engine::rehashed(member(arm).state.facts.value_or(m_expected[arm]))}};
  }
  if (request.action == Action::log) {
    const engine::ArmState& state = member(arm).state;
    Reply reply = state.log.window();
    reply.text = state.arm.redact(std::move(reply.text));
    return reply;
  }
  const fs::path log = unused_path(m_logs, slug(request.arguments.command->name), ".log");
  Reply reply = engine::run_step(*request.arguments.command,
                                 std::min<Seconds>(*request.arguments.timeout, deadline - Clock::now()),
                                 m_plan.directory, m_secrets, log);
  reply.process.log = (m_logs.filename() / log.filename()).string();
  return reply;
}

void ArmPool::pause_others(const std::string& arm) {
  for (auto& [name, other] : m_members) {
    if (other.server) {
      other.server->freeze(!arm.empty() && name != arm);
    }
  }
}

std::optional<Footprint> ArmPool::footprint_of(const std::string& arm) const {
  const Member& self = member(arm);
  const host::Subject subject = self.server->subject();
  if (is_attached(arm) || subject.kind != host::Subject::Kind::tree) {
    return std::nullopt;
  }
  Footprint footprint{.gpus = m_gpus.held_by(arm), .load_time = self.load_time};
  for (const pid_t pid : host::family_of(host::processes(), subject.root)) {
    const host::ProcessMemory memory = host::process_memory(pid);
    const std::int64_t share = host::proportional_memory(pid);
    footprint.own += share > 0 ? share : memory.own;
    footprint.resident += memory.resident;
  }
  return footprint;
}

void ArmPool::sample_memory() {
  for (auto& [name, other] : m_members) {
    if (other.server && other.state.facts && !is_attached(name)) {
      other.footprint = std::max({other.footprint.value_or(0), other.server->resident_bytes(),
                                  other.state.facts->weights.bytes.value_or(0)});
    }
  }
}

} // namespace assay::runner
