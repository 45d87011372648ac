#include "checks/speed/timing.hpp"

#include "checks/blocking.hpp"

namespace assay::checks {

namespace {

/// After the planned looks, timing goes on while a large loss is still possible. It stops at this many
/// rounds. With no budget, it also stops once it has run for `least_time_limit` and has doubled the time
/// used.
constexpr int k_most_rounds = 120;

Seconds least_time_limit(Depth depth) {
  return Seconds(by_depth(depth, 90, 600, 1800));
}

bool shows_loss(const Timed& timed) {
  return timed.row.reason == "slower";
}

/// More rounds would be wasted if every row is resolved, or one has already failed.
bool is_decided(const std::vector<Timed>& all) {
  const auto any_is = [&](Status status) {
    return std::ranges::any_of(all, [&](const Timed& timed) { return timed.row.status == status; });
  };
  return any_is(Status::fail) || !any_is(Status::unresolved);
}

class TimingLoop {
public:
  TimingLoop(Context& context, Timer timer)
      : m_context(context), m_timer(std::move(timer)), m_design(design_of(context)) {}

  Task<Rows> run() {
    const stats::Looks& looks = m_design.looks;
    while (!m_ended && m_count < looks.back() && !m_timer.has_had_enough(m_count) && !shows_no_loss() &&
           !(m_context.item().compares() && has(looks, m_count) && is_decided(m_timer.judge()))) {
      co_await add_round("timing", *std::ranges::upper_bound(looks, m_count));
    }
    const Rows planned = co_await confirmed_rows(true);
    if (m_death || !m_context.item().compares() || m_context.item().rounds || !is_inconclusive(planned)) {
      co_return planned;
    }
    const int planned_rounds = m_count;
    const Seconds time_limit = std::max(least_time_limit(m_context.depth()), 2 * m_context.time_used());
    while (!m_ended && m_count < k_most_rounds &&
           (m_context.plan().budget || m_context.time_used() < time_limit) && needs_more_rounds()) {
      co_await add_round("ruling out a large loss", k_most_rounds);
    }
    // Rounds that dismissed a loss may have ruled out a large one, and the planned rows leave them out.
    const bool is_unchanged = m_count == planned_rounds && m_count == m_found_after;
    if (is_unchanged) {
      co_return planned;
    }
    co_return co_await confirmed_rows(false);
  }

private:
  /// This is asked after every round, which can only lower the rate of false alarms.
  bool shows_no_loss() const {
    return m_count >= least_rounds(m_context.plan(), m_context.item()) &&
           std::ranges::all_of(m_timer.judge(), [&](const Timed& timed) {
             return needs_no_more_rounds(timed.row, m_context);
           });
  }

  /// True if nothing has failed, but the run cannot pass because a large loss is still possible.
  bool is_inconclusive(const Rows& rows) const {
    return std::ranges::count(rows, Status::fail, &Row::status) == 0 &&
           std::ranges::any_of(rows, [&](const Row& row) {
             return leaves_large_loss_open(row, m_context.depth()) && row.reason != "client_bound";
           });
  }

  /// These rounds are looked at one by one, so a small loss that shows on the way does not end them. That
  /// would raise the rate of false alarms.
  bool needs_more_rounds() const {
    const double least_ratio = 1 - largest_open_loss(m_context.depth());
    bool is_open = false;
    for (const Timed& timed : m_timer.judge()) {
      const Row& row = timed.row;
      const bool is_timed = row.data.has("ratio");
      if (is_timed ? speed_ratio(row).high < least_ratio && row.reason != "void"
                   : row.status == Status::fail) {
        return false;
      }
      const bool is_ruled_out = row.data["loss_ruled_out"].number().value_or(1) <= 1 - least_ratio;
      is_open = is_open || (row.status != Status::skip && row.status != Status::pass && !is_ruled_out);
    }
    return is_open;
  }

  /// Judges the rounds so far, and confirms each loss on fresh ones.
  Task<Rows> confirmed_rows(bool is_planned) {
    if (m_death) {
      co_return *m_death;
    }
    m_found = m_timer.judge();
    m_found_after = m_count;
    for (Timed& timed : m_found) {
      // The planned looks have used up the rate of false alarms, so a later one needs more evidence.
      if (!is_planned && shows_loss(timed) && speed_ratio(timed.row).high >= 1 - m_design.margin) {
        leave_unconfirmed(timed.row, "the loss may lie within the margin");
      }
    }
    const bool is_in_doubt = std::ranges::none_of(m_found, [&](const Timed& timed) {
      return timed.row.status == Status::fail &&
             (!shows_loss(timed) || stats::is_plain_loss(speed_ratio(timed.row), m_design.margin));
    });
    for (const int last = m_count + std::max(m_design.looks.back(), stats::k_least_confirming_rounds);
         is_in_doubt && !m_ended && m_count < last && needs_fresh_rounds();) {
      co_await add_round("confirming a loss", last);
    }
    co_return m_death ? *m_death : rows(is_in_doubt);
  }

  Task<bool> add_round(const char* purpose, int last) {
    m_context.activity = {
        fmt::format("{}, up to {}", purpose, count_of(static_cast<std::size_t>(last), "round")),
        static_cast<std::size_t>(m_count), static_cast<std::size_t>(last)};
    try {
      m_death = co_await m_timer.add_round();
      m_ended = m_death.has_value();
      ++m_count;
      m_context.end_turn();
    } catch (const Unanswered& unanswered) {
      if (m_count == 0 || unanswered.why != Unanswered::Why::budget) {
        throw;
      }
      m_ended = true;
    }
    co_return !m_ended;
  }

  /// Returns what the later rounds say about each loss, keyed by its index in `m_found`.
  std::map<std::size_t, stats::Confirmation> confirmations() const {
    const std::vector<Timed> now = m_timer.judge();
    std::map<std::size_t, stats::Confirmation> all;
    for (std::size_t i = 0; i < m_found.size(); ++i) {
      if (const std::vector<stats::Round>& found = m_found[i].rounds; shows_loss(m_found[i])) {
        const std::vector fresh(now.at(i).rounds.begin() + std::ssize(found), now.at(i).rounds.end());
        all[i] = stats::confirm_loss(found, fresh, m_design.margin);
      }
    }
    return all;
  }

  /// One loss that is confirmed fails the run, whatever the others turn out to be.
  bool needs_fresh_rounds() const {
    bool is_open = false;
    for (const auto& [place, own] : confirmations()) {
      if (own.is_settled && own.shows_loss) {
        return false;
      }
      is_open = is_open || !own.is_settled;
    }
    return is_open;
  }

  /// A loss still fails if the budget left no fresh round to confirm it.
  Rows rows(bool was_in_doubt) const {
    Rows result;
    std::ranges::transform(m_found, std::back_inserter(result), &Timed::row);
    if (!was_in_doubt) {
      return result;
    }
    for (const auto& [place, own] : confirmations()) {
      Row& row = result[place];
      row.data.set("confirming_rounds", own.rounds);
      if (own.rounds > 0 && !own.shows_loss) {
        leave_unconfirmed(row, fmt::format("{} did not show the loss", count_of(own.rounds, "fresh round")));
      }
    }
    return result;
  }

  Context& m_context;
  Timer m_timer;
  SpeedDesign m_design;
  int m_count = 0;
  bool m_ended = false; ///< True once the budget or a death has ended the timing.
  std::optional<Rows> m_death;
  std::vector<Timed> m_found;
  int m_found_after = 0; ///< `m_found` was judged on this many rounds.
};

} // namespace

void leave_unconfirmed(Row& row, const std::string& cause) {
  row.status = Status::unresolved;
  row.change = Change::none;
  row.reason = "unconfirmed";
  row.headline.clear();
  row.summary += "; " + cause;
}

bool needs_no_more_rounds(const Row& row, const Context& context) {
  const Item& item = context.item();
  if (!may_stop_early(context.plan(), item) || !row.data.has("ratio")) {
    return false;
  }
  // An unresolved row blocks a run that requires it.
  const bool must_pass = selects(item.require, row.id) || selects(item.checks, row.id);
  const double largest = std::min(largest_open_loss(context.depth()), 3 * item.margin);
  return row.status == Status::pass || (!must_pass && row.reason == "too_noisy" &&
                                        row.data["loss_ruled_out"].number().value_or(1) <= largest &&
                                        speed_ratio(row).estimate > 1 - (item.margin / 2));
}

Task<Rows> time_to_a_verdict(Context& context, Timer timer) {
  TimingLoop timing(context, std::move(timer));
  co_return co_await timing.run();
}

} // namespace assay::checks
