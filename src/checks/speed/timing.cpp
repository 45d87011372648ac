#include "checks/speed/timing.hpp"

namespace assay::checks {

namespace {

bool shows_loss(const Timed& timed) {
  return timed.row.reason == "slower";
}

/// More rounds would be wasted if nothing is open, or a failure has already sunk the build.
bool is_decided(const std::vector<Timed>& all) {
  const auto any_is = [&](Status status) {
    return std::ranges::any_of(all, [&](const Timed& timed) { return timed.row.status == status; });
  };
  return any_is(Status::fail) || !any_is(Status::unresolved);
}

class Timing {
public:
  Timing(Context& context, Timer timer)
      : m_context(context), m_timer(std::move(timer)), m_design(design_of(context)) {}

  Task<Rows> run() {
    const stats::Looks& looks = m_design.looks;
    while (!m_ended && m_count < looks.back() && !m_timer.has_had_enough(m_count) &&
           !(m_context.item().compares() && has(looks, m_count) && is_decided(m_timer.judge()))) {
      co_await add_round("timing", *std::ranges::upper_bound(looks, m_count));
    }
    if (m_death) {
      co_return *m_death;
    }
    m_found = m_timer.judge();
    const bool is_in_doubt = std::ranges::none_of(m_found, [&](const Timed& timed) {
      return timed.row.status == Status::fail &&
             (!shows_loss(timed) || stats::is_plain_loss(speed_ratio(timed.row), m_design.margin));
    });
    for (const int last = m_count + std::max(looks.back(), stats::k_least_confirming_rounds);
         is_in_doubt && !m_ended && m_count < last && needs_fresh_rounds();) {
      co_await add_round("confirming a loss", last);
    }
    co_return m_death ? *m_death : rows(is_in_doubt);
  }

private:
  Task<bool> add_round(const char* purpose, int last) {
    m_context.activity = {
        fmt::format("{}, up to {}", purpose, count_of(static_cast<std::size_t>(last), "round")),
        static_cast<std::size_t>(m_count), static_cast<std::size_t>(last)};
    try {
      m_death = co_await m_timer.add_round();
      m_ended = m_death.has_value();
      ++m_count;
    } catch (const Unanswered& unanswered) {
      if (m_count == 0 || unanswered.why != Unanswered::Why::budget) {
        throw;
      }
      m_ended = true;
    }
    co_return !m_ended;
  }

  /// For each loss that was found, by its place, what the rounds since then say.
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

  /// A loss that the budget left no fresh round for stands.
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
        row.status = Status::unresolved;
        row.change = Change::none;
        row.reason = "unconfirmed";
        row.headline.clear();
        row.summary += fmt::format("; {} did not show the loss", count_of(own.rounds, "fresh round"));
      }
    }
    return result;
  }

  Context& m_context;
  Timer m_timer;
  SpeedDesign m_design;
  int m_count = 0;
  bool m_ended = false; ///< By the budget or by a death.
  std::optional<Rows> m_death;
  std::vector<Timed> m_found;
};

} // namespace

Task<Rows> time_to_a_verdict(Context& context, Timer timer) {
  Timing timing(context, std::move(timer));
  co_return co_await timing.run();
}

} // namespace assay::checks
