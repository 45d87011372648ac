#include "runner/probe_executor.hpp"

#include "base/text.hpp"

#include <fmt/format.h>

namespace assay::runner {

namespace {

constexpr Seconds k_no_budget{1e9};
constexpr Seconds k_closing_time{30};

/// A reply is late once it has taken this long, and so many times what the arm's rates predict.
constexpr Seconds k_least_overdue{2};
constexpr double k_overdue_factor = 4;

/// Returns the part of a budget that is kept for ending the engines and writing the report.
Seconds reserve_of(Seconds budget) {
  return std::min(Seconds(5), budget / 20);
}

} // namespace

ProbeExecutor::ProbeExecutor(const Plan& plan, ArmPool& pool, Seconds spent, Progress* progress)
    : m_plan(plan), m_pool(pool), m_progress(progress),
      m_deadline(Clock::now() +
                 (plan.budget ? *plan.budget - reserve_of(*plan.budget) - spent : k_no_budget)),
      m_timing(plan.idle_wait), m_logs(plan) {}

bool ProbeExecutor::needs_no_engine(const Probe& probe) const {
  const Wave& wave = probe.waves.at(0);
  const Action action = wave.requests.at(0).action;
  return action == Action::execute || action == Action::log || action == Action::consult ||
         action == Action::recall || (action == Action::inspect && !m_pool.is_attached(wave.arm));
}

bool ProbeExecutor::needs_no_launch(const Probe& probe) {
  if (needs_no_engine(probe)) {
    return true;
  }
  return !probe.timed &&
         std::ranges::all_of(probe.arms(), [&](const std::string& arm) { return m_pool.is_loaded(arm); });
}

Unanswered ProbeExecutor::out_of_time() const {
  return {.why = Unanswered::Why::budget,
          .message = fmt::format("it does not fit the budget of {}",
                                 format_duration(m_plan.budget.value_or(Seconds())))};
}

/// Measurements are valid only if the arms stayed the same and had no other client, so the final inspection
/// runs even when the budget is spent.
Instant ProbeExecutor::deadline_for(const Probe& probe) const {
  if (probe.despite_budget) {
    return Clock::now() + k_no_budget;
  }
  const Action action = probe.waves.at(0).requests.at(0).action;
  const bool is_closing = action == Action::inspect || (action == Action::watch && !probe.shared);
  return is_closing ? std::max<Instant>(m_deadline, Clock::now() + k_closing_time) : m_deadline;
}

Seconds ProbeExecutor::launch_time(const Probe& probe) {
  const bool together = m_pool.fit_together(probe.arms());
  Seconds loading{};
  for (const std::string& arm : probe.arms()) {
    const Seconds load = probe.timed || !m_pool.is_loaded(arm) ? m_pool.load_time(arm) : Seconds();
    loading = together ? std::max(loading, load) : loading + load;
  }
  return loading;
}

void ProbeExecutor::admit(const Probe& probe) {
  for (const std::string& arm : probe.arms()) {
    if (probe.disruptive && !m_plan.disruptive && m_pool.is_attached(arm)) {
      throw Unanswered{Unanswered::Why::consent, arm,
                       "it could disturb a server in production; allow it with --disruptive"};
    }
  }
  const Seconds loading = launch_time(probe);
  Seconds estimate = loading;
  for (const Wave& wave : probe.waves) {
    estimate += m_pool.state(wave.arm).rates.estimate(wave.requests);
  }
  if (probe.timed) {
    const auto alike = m_timed_probes.find(probe.waves.size());
    estimate = alike == m_timed_probes.end() ? loading : alike->second;
  }
  if (Clock::now() + estimate > deadline_for(probe)) {
    throw out_of_time();
  }
}

std::vector<Reply> ProbeExecutor::send(const Probe& probe, const Wave& wave,
                                       std::vector<Exchange>& exchanges) {
  engine::Engine& engine = m_pool.server(wave.arm);
  if (!m_left_work) {
    engine.check_for_other_client();
  }
  std::optional<host::Sampler> sampler;
  GpuLedger::Bytes gpus_before;
  if (probe.timed) {
    gpus_before = m_pool.gpus().in_use();
    sampler.emplace(engine.subject());
  }
  const Instant start = Clock::now();
  const Instant deadline = deadline_for(probe);
  const Seconds expected = m_pool.state(wave.arm).rates.estimate(wave.requests);
  std::vector<Reply> replies = engine.send(wave.requests, deadline, exchanges);
  if (const Seconds waited = Clock::now() - start;
      Clock::now() >= deadline && waited > k_least_overdue + (k_overdue_factor * expected)) {
    m_overdue = {Unanswered::Why::overdue, wave.arm,
                 fmt::format("when the budget ended, arm {} had taken {} over a request that should take {}",
                             wave.arm, format_duration(waited), format_duration(expected))};
  }
  if (sampler) {
    replies.at(0).telemetry = sampler->finish();
    m_pool.gpus().charge(wave.arm, gpus_before);
  }
  if (const Action action = wave.requests[0].action;
      action == Action::describe || (action == Action::memory && probe.timed)) {
    replies.at(0).inspection.footprint = m_pool.footprint_of(wave.arm);
  }
  m_left_work = m_left_work || std::ranges::any_of(replies, [&](const Reply& reply) {
                  return reply.died() || reply.outcome == Outcome::abandoned ||
                         (!reply.ok() && wave.requests[0].arguments.load);
                });
  return replies;
}

/// Sends the probe's waves for these arms, which fit in memory together.
void ProbeExecutor::send_waves(const Probe& probe, const std::vector<std::string>& arms,
                               std::vector<std::vector<Reply>>& replies, Observation& observation,
                               std::vector<Exchange>& exchanges) {
  const Instant start = Clock::now();
  if (probe.timed) {
    m_pool.unload_all();
    if (!m_timing.acquire(m_deadline)) {
      throw out_of_time();
    }
  }
  m_pool.load(arms, deadline_for(probe));
  observation.launching += Clock::now() - start;

  std::optional<Reply> death;
  for (std::size_t i = 0; i < probe.waves.size(); ++i) {
    const Wave& wave = probe.waves[i];
    if (!has(arms, wave.arm)) {
      continue;
    }
    if (death) {
      replies[i].assign(wave.requests.size(), *death);
      continue;
    }
    if (m_progress != nullptr) {
      const auto to_come = std::ranges::count_if(replies, [](const auto& sent) { return sent.empty(); });
      m_progress->show_part(replies.size() - static_cast<std::size_t>(to_come), replies.size());
    }
    m_pool.pause_others(probe.timed ? wave.arm : "");
    replies[i] = send(probe, wave, exchanges);
    if (const auto dead = std::ranges::find_if(replies[i], &Reply::died); dead != replies[i].end()) {
      death = Reply{.outcome = dead->outcome, .error = dead->error};
      const engine::ArmState& state = m_pool.state(wave.arm);
      observation.log = state.arm.redact(state.log.tail());
    }
  }
  m_pool.pause_others("");
  m_pool.sample_memory();
}

Observation ProbeExecutor::run_without_engine(const Probe& probe) {
  const Instant start = Clock::now();
  const Instant deadline = deadline_for(probe);
  // A command may itself be an assay that times something.
  const Request& request = probe.waves[0].requests[0];
  if (request.arguments.command) {
    m_timing.release();
  }
  Observation observation;
  if (request.action == Action::recall) {
    observation.replies = {Reply{.turn = m_logs.read(*request.client).body}};
  } else if (start < deadline) {
    observation.replies = {request.arguments.question
                               ? m_scorer.consult(*request.arguments.question, deadline)
                               : m_pool.run_without_engine(probe.waves[0].arm, request, deadline)};
  }
  if (Clock::now() >= deadline) {
    throw out_of_time();
  }
  observation.took = Clock::now() - start;
  observation.time_left = m_plan.budget ? std::optional(m_deadline - Clock::now()) : std::nullopt;
  return observation;
}

Observation ProbeExecutor::carry_out(const Probe& probe, std::vector<Exchange>& exchanges) {
  if (needs_no_engine(probe)) {
    return run_without_engine(probe);
  }
  const auto& client = probe.waves[0].requests[0].client;
  if (!client || !client->is_brief) {
    return send_all(m_logs.filled_in(probe), exchanges);
  }
  std::vector<Exchange> unkept;
  Observation observation = send_all(m_logs.filled_in(probe), unkept);
  std::ranges::for_each(observation.replies, shorten);
  return observation;
}

Observation ProbeExecutor::send_all(const Probe& probe, std::vector<Exchange>& exchanges) {
  const Instant start = Clock::now();
  const std::vector<std::string> arms = probe.arms();
  Observation observation{.together = m_pool.fit_together(arms)};
  admit(probe);
  const Instant deadline = deadline_for(probe);

  std::vector<std::vector<Reply>> replies(probe.waves.size());
  try {
    if (observation.together) {
      send_waves(probe, arms, replies, observation, exchanges);
    } else {
      for (const std::string& arm : arms) {
        send_waves(probe, {arm}, replies, observation, exchanges);
      }
    }
  } catch (const Unanswered&) {
    if (Clock::now() < deadline) {
      throw;
    }
  }
  // What the deadline cut short says nothing about the engine, unless it was already late.
  if (Clock::now() >= deadline) {
    throw std::exchange(m_overdue, std::nullopt).value_or(out_of_time());
  }
  for (std::vector<Reply>& wave : replies) {
    std::ranges::move(wave, std::back_inserter(observation.replies));
  }
  if (probe.timed) {
    Telemetry all;
    std::ranges::for_each(observation.replies,
                          [&](const Reply& reply) { all.add(reply.telemetry.value_or(Telemetry())); });
    observation.disturbed = host::was_disturbed(all);
  }
  if (observation.disturbed == true) {
    m_timing.recheck_idle();
  }
  observation.took = Clock::now() - start;
  observation.time_left = m_plan.budget ? std::optional(m_deadline - Clock::now()) : std::nullopt;
  if (probe.timed) {
    m_timed_probes[probe.waves.size()] = observation.took;
  }
  return observation;
}

} // namespace assay::runner
