#include "features/campaign/campaign_runner.hpp"

#include "base/interrupt.hpp"
#include "base/units.hpp"
#include "features/campaign/analysis.hpp"
#include "features/campaign/grading.hpp"
#include "features/campaign/outcome.hpp"
#include "features/campaign/postmortem.hpp"
#include "features/campaign/trial.hpp"
#include "reference/reference.hpp"
#include "system/machine.hpp"

#include <set>

namespace assay::features {

namespace {

using State = Attempt::State;

std::string quantization_of(const Facts& facts) {
  try {
    return facts.weights.local.empty() ? "" : reference::Reference(facts.weights.local).format();
  } catch (const Error&) {
    return "";
  }
}

void interrupt(Attempt& attempt, const std::string& evidence) {
  attempt.state = State::interrupted;
  attempt.events.push_back({.type = TrialEventType::interrupted, .evidence = evidence});
  attempt.blame = Blame::supervisor;
  attempt.rule = name_of(TrialEventType::interrupted);
  attempt.evidence = evidence;
}

} // namespace

CampaignRunner::CampaignRunner(Store& store, runner::ArmPool& pool)
    : m_store(store), m_journal(store.folder()), m_record(m_journal.read()),
      m_client(store.header().plan, store, pool) {}

void CampaignRunner::put(const Attempt& attempt) {
  m_journal.put(attempt);
  m_record.attempts.resize(std::max<std::size_t>(m_record.attempts.size(), attempt.number));
  m_record.attempts.at(attempt.number - 1) = attempt;
  if (attempt.state == State::finished || attempt.state == State::interrupted) {
    write_file(m_store.folder() / attempt.folder / "postmortem.md", postmortem(attempt));
  }
}

void CampaignRunner::close_open_attempts() {
  for (Attempt attempt : Attempts(m_record.attempts)) {
    if (attempt.state == State::begun) {
      interrupt(attempt, "assay was killed, or the machine went down");
      put(attempt);
    }
  }
}

void CampaignRunner::admit_all(const std::vector<Target>& targets) {
  for (const Target& target : targets) {
    m_progress.show(0, 1, "campaign", {"admitting " + target.name});
    Admission admission{target.name};
    try {
      const Facts facts = m_client.describe(target.name);
      admission = admit(m_client, m_record.campaign, target);
      admission.quantization = quantization_of(facts);
      if (admission.admitted) {
        m_store.put_arm(target.name, m_admitted[target.name] = facts);
      }
    } catch (const Unanswered& unanswered) {
      admission.finding =
          fmt::format("it did not start: {} {}", unanswered.message, last_lines_of(unanswered.log, 1));
    }
    m_journal.put(admission);
  }
}

void CampaignRunner::require_room() const {
  if (const auto free = static_cast<std::int64_t>(fs::space(m_store.folder()).available);
      free < m_record.campaign.keep_free) {
    throw Stop{fmt::format("only {} of the disk is free, and keep_free is {}", format_bytes(free),
                           format_bytes(m_record.campaign.keep_free))};
  }
}

std::string CampaignRunner::drift_of(const std::string& target) {
  const std::vector<std::string> changed = differences(m_admitted.at(target), m_client.inspect(target));
  return changed.empty()
             ? ""
             : fmt::format("target {} has another {} than at the start", target, join(changed, ", "));
}

Attempt CampaignRunner::run(const TrialCell& cell, Attempt::Kind kind) {
  require_room();
  const Facts& facts = m_admitted.at(cell.target);
  const Scenario& scenario = m_record.campaign.scenario(cell.scenario);
  Attempt attempt{.number = static_cast<int>(m_record.attempts.size()) + 1,
                  .cell = cell,
                  .kind = kind,
                  .model = model_label(facts),
                  .engine = facts.engine,
                  .started = utc_now()};
  const bool is_blind = !scenario.drawing.empty() && facts.sees == false;
  if (const auto absent = is_blind ? "the model takes no images" : reason_to_skip(scenario)) {
    attempt.state = State::skipped;
    attempt.evidence = *absent;
    put(attempt);
    return attempt;
  }
  m_client.describe(cell.target);
  if (const std::string drift = drift_of(cell.target); !drift.empty()) {
    throw Stop{drift};
  }

  attempt.folder = fmt::format("trials/{:05}-{}", attempt.number, cell.name());
  attempt.log = m_client.end_of_log(cell.target);
  put(attempt);
  std::string drift;
  try {
    run_trial(m_client, m_record.campaign, m_store.header().plan, m_store.folder() / attempt.folder, attempt);
    drift = m_client.engine(cell.target).healthy() ? drift_of(cell.target) : "";
  } catch (const Interrupted&) {
    interrupt(attempt, "assay was told to stop");
    put(attempt);
    throw;
  } catch (const Unanswered& unanswered) {
    attempt.events.push_back(
        {TrialEventType::engine_crashed, "queued", "it did not come back: " + unanswered.message});
  }
  if (!drift.empty()) {
    attempt.events.push_back({.type = TrialEventType::identity_changed, .evidence = drift});
  }
  if (const auto now = m_client.end_of_log(cell.target);
      attempt.log && now && now->file == attempt.log->file) {
    attempt.log->end = now->end;
  }
  attempt.state = State::finished;
  decide_outcome(attempt, scenario);
  put(attempt);
  if (!drift.empty()) {
    throw Stop{drift};
  }
  return attempt;
}

void CampaignRunner::run_all(const std::vector<TrialCell>& cells, Attempt::Kind kind) {
  std::set<TrialCell> done;
  for (const Attempt& attempt : m_record.attempts) {
    if (attempt.kind == kind && (attempt.state == State::finished || attempt.state == State::skipped)) {
      done.insert(attempt.cell);
    }
  }
  for (const TrialCell& cell : cells) {
    throw_if_interrupted();
    if (done.contains(cell) || !m_admitted.contains(cell.target)) {
      continue;
    }
    m_progress.show(
        0, 1, "campaign",
        {kind == Attempt::Kind::planned ? "trials" : "cells that moved", done.size(), cells.size()});
    try {
      run(cell, kind);
      done.insert(cell);
    } catch (const Unanswered& unanswered) {
      m_admitted.erase(cell.target);
      m_journal.put(Admission{cell.target, false, "it did not start again: " + unanswered.message});
    }
  }
}

void CampaignRunner::finish() {
  const host::StayAwake awake;
  const Campaign& campaign = m_record.campaign;
  close_open_attempts();
  m_journal.put_stopped("");
  try {
    require_room();
    admit_all(campaign.targets);
    run_all(campaign.cells(m_store.header().plan.shard), Attempt::Kind::planned);
    run_all(campaign.repeats_moved ? cells_to_repeat(m_record) : std::vector<TrialCell>(),
            Attempt::Kind::repeat);
    if (m_admitted.size() == campaign.targets.size()) {
      m_store.mark_complete();
    }
  } catch (const Stop& stop) {
    m_journal.put_stopped(stop.cause);
  } catch (const Interrupted&) {
    m_journal.put_stopped("it was interrupted");
  }
}

Attempt CampaignRunner::replay(const TrialCell& cell) {
  close_open_attempts();
  try {
    m_admitted[cell.target] = m_client.describe(cell.target);
    return run(cell, Attempt::Kind::replay);
  } catch (const Unanswered& unanswered) {
    throw Error("target {} did not start: {}", cell.target, unanswered.message);
  } catch (const Stop& stop) {
    throw Error("{}", stop.cause);
  } catch (const Interrupted&) {
    throw Error("it was interrupted");
  }
}

} // namespace assay::features
