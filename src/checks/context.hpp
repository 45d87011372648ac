#pragma once

#include "base/stats/random.hpp"
#include "base/task.hpp"
#include "config/plan.hpp"
#include "protocol/probe.hpp"

#include <functional>
#include <variant>

namespace assay::checks {

/// Describes what a check is doing, for the progress line.
struct Activity {
  std::string what;
  std::size_t done = 0;
  std::size_t total = 0;
};

/// All that a check sees of the world. It awaits probes here, and the runner answers them, from an engine or
/// from the store. A check must therefore depend on nothing but its plan and its observations.
class Context {
public:
  using Answer = std::variant<Observation, Unanswered>;

  struct Awaiter {
    Context& context;

    bool await_ready() const { return false; }
    void await_suspend(std::coroutine_handle<> waiting) const { context.m_waiting = waiting; }
    Observation await_resume() const;
  };

  /// While a Sharing exists, the context's probes are sent once per run, however many checks ask for them.
  class Sharing {
  public:
    explicit Sharing(Context& context)
        : m_context(context), m_before(std::exchange(context.m_sharing, true)) {}
    Sharing(const Sharing&) = delete;
    Sharing& operator=(const Sharing&) = delete;
    ~Sharing() { m_context.m_sharing = m_before; }

  private:
    Context& m_context;
    bool m_before;
  };

  Context(const Plan& plan, const Item& item, std::string_view check)
      : m_plan(plan), m_item(item), m_check(check) {}

  const Plan& plan() const { return m_plan; }
  const Item& item() const { return m_item; }
  std::string_view check() const { return m_check; }
  Depth depth() const { return m_plan.depth; }
  stats::Random random(std::string_view purpose) const;

  /// Awaiting it throws Unanswered if the probe was not carried out.
  Awaiter observe(Probe probe);
  Task<Reply> ask(std::string arm, Request request);

  /// Returns what was left of the budget after the last observation.
  std::optional<Seconds> time_left() const { return m_time_left; }

  /// Returns the time that this check's probes have taken so far.
  Seconds time_used() const { return m_time_used; }

  /// True if the arm may be sent what an ordinary client would not send.
  bool may_disrupt(std::string_view arm) const;

  /// Marks the end of a case, a batch or a round. Under a budget, other checks may run in between.
  void end_turn() { ++m_turns; }

  /// Offers a chart for a report's page. `make` is called only when a run is replayed to build that page.
  void offer_chart(const std::function<Json()>& make) const;

  Activity activity;
  /// Set once the remaining probes cannot change the verdict. Under a budget they then go last.
  bool can_wait = false;
  /// Set once other checks are likelier to find a failure soon. Those that are not timed then go first.
  bool gives_way = false;

  // The members below are for the runner.
  int turns() const { return m_turns; }
  const Probe& pending() const { return m_pending; }
  void answer(Answer answer);
  std::function<void(const Json&)> on_chart;

private:
  const Plan& m_plan;
  const Item& m_item;
  std::string_view m_check;
  bool m_sharing = false;
  Probe m_pending;
  Answer m_answer;
  std::coroutine_handle<> m_waiting;
  std::optional<Seconds> m_time_left;
  Seconds m_time_used{};
  int m_turns = 0;
};

} // namespace assay::checks
