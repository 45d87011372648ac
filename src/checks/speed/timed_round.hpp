#pragma once

// Both timing loops send their rounds through this class. They plan and read them separately: `Speed` in
// speed.cpp times single streamed requests, and `Rounds` in rounds.hpp times whole loads.

#include "checks/speed/metrics.hpp"
#include "checks/speed/requests.hpp"

namespace assay::checks {

/// An arm died during a round.
struct ArmDeath {
  std::size_t arm = 0;
  Reply reply;
  std::string log;
};

/// Records how favourable the machine was to the rounds so far.
struct RoundConditions {
  int disturbed = 0;       ///< Other work took much of the machine in this many rounds.
  bool interleaved = true; ///< True if the arms were loaded together in every round.

  SpeedDesign applied_to(SpeedDesign design) const {
    design.disturbed_rounds = disturbed;
    design.interleaved = interleaved;
    return design;
  }
};

/// Sends the requests of one round in turn, as one timed probe, and keeps their replies.
class TimedRound {
public:
  /// Says what one request is for. The slots are in the same order as the replies.
  struct Slot {
    std::size_t arm;
    std::size_t workload; ///< This indexes the caller's list of shapes or cells.
    bool is_timed;        ///< False for a warm-up.
  };

  /// With `settles`, the request first waits for attached servers to go idle.
  void add(const std::string& arm, Slot slot, Request request, bool settles) {
    if (settles) {
      request.timing.delay = k_attached_pause;
    }
    m_probe.waves.push_back({arm, {std::move(request)}});
    m_slots.push_back(slot);
  }

  /// Returns the first death. If there is none, it adds the round to `conditions`. Throws Unanswered.
  Task<std::optional<ArmDeath>> run(Context& context, RoundConditions& conditions) {
    m_observation = co_await context.observe(m_probe);
    for (std::size_t i = 0; i < m_slots.size(); ++i) {
      if (m_observation.replies.at(i).died()) {
        co_return ArmDeath{m_slots[i].arm, m_observation.replies[i], m_observation.log};
      }
    }
    conditions.disturbed += m_observation.disturbed == true ? 1 : 0;
    conditions.interleaved = conditions.interleaved && m_observation.together;
    co_return std::nullopt;
  }

  const std::vector<Slot>& slots() const { return m_slots; }
  const Observation& observation() const { return m_observation; }

private:
  Probe m_probe{.timed = true};
  std::vector<Slot> m_slots;
  Observation m_observation;
};

} // namespace assay::checks
