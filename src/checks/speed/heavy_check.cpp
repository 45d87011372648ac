// Answers the checks of speed and memory under heavy use. A failure must show again in a second launch of
// both arms.

#include "checks/blocking.hpp"
#include "checks/check.hpp"
#include "checks/memory/memory.hpp"
#include "checks/speed/heavy_speed.hpp"
#include "checks/speed/timing.hpp"

namespace assay::checks {

namespace {

class HeavyCheck {
public:
  HeavyCheck(Context& context, Arm base, Arm own)
      : m_context(context), m_base(std::move(base)), m_own(std::move(own)) {}

  Task<Rows> run() {
    m_context.activity = {"sizing a long context"};
    m_load = co_await size_heavy_load(m_context, m_base, m_own);
    m_context.end_turn();
    m_context.activity = {"a long context, and several streams"};
    m_launches.push_back(co_await send_heavy_load(m_context, m_base, m_own, m_load, 0));
    m_context.end_turn();
    Rows first = rows_of(m_launches);
    if (std::ranges::none_of(first, [&](const Row& row) {
          return row.status == Status::fail || leaves_large_loss_open(row, m_context.depth());
        })) {
      co_return first;
    }
    m_context.activity = {"the same again, in fresh launches"};
    try {
      m_launches.push_back(co_await send_heavy_load(m_context, m_base, m_own, m_load, 1));
    } catch (const Unanswered& unanswered) {
      if (unanswered.why != Unanswered::Why::budget) {
        throw;
      }
      for (Row& row : first) {
        doubt_failure(row, "cut_short", "the budget left no time to confirm it");
      }
      co_return first;
    }
    co_return confirmed(first);
  }

private:
  static void doubt_failure(Row& row, const char* reason, const char* cause) {
    if (row.status == Status::fail) {
      leave_unconfirmed(row, cause);
      row.reason = reason;
    }
  }

  /// Speeds are pooled over the launches, and memory is that of the last.
  Rows rows_of(std::span<const HeavyUse> launches) const {
    const HeavyUse& last = launches.back();
    if (!last.base.trouble.empty() || !last.own.trouble.empty()) {
      return troubled_rows(last);
    }
    Rows rows = heavy_speed_rows(launches, m_load, m_context.item().margin);
    std::ranges::move(heavy_memory_rows(last, m_base, m_own, m_context.item()), std::back_inserter(rows));
    std::erase_if(rows, [&](const Row& row) { return !m_context.item().wants(row.id); });
    return rows;
  }

  /// One row says it for all.
  Rows troubled_rows(const HeavyUse& use) const {
    const bool is_own = use.base.trouble.empty();
    const auto wanted = [&](const Question& question) { return m_context.item().wants(question.id); };
    return {{.id = std::string(std::ranges::find_if(check_named(m_context.check())->questions, wanted)->id),
             .status = is_own ? Status::fail : Status::skip,
             .change = is_own ? Change::regression : Change::none,
             .reason = is_own ? "died" : "baseline_failed",
             .summary = fmt::format("under heavy use of arm {}, {}", (is_own ? m_own : m_base).name,
                                    (is_own ? use.own : use.base).trouble),
             .details = use.log.empty() ? std::vector<std::string>() : split(use.log, '\n'),
             .headline = is_own ? "the engine fails under heavy use" : ""}};
  }

  Rows confirmed(const Rows& first) const {
    const Rows second = rows_of(std::span(m_launches).last(1));
    const auto fails_in = [](const Rows& rows, const Row& row) {
      return std::ranges::any_of(rows, [&](const Row& other) {
        return other.id == row.id && other.case_name == row.case_name && other.status == Status::fail;
      });
    };
    Rows rows = rows_of(m_launches);
    for (Row& row : rows) {
      if (!fails_in(first, row) || !fails_in(second, row)) {
        doubt_failure(row, "unconfirmed", "only one of two launches showed it");
      }
    }
    // A death needs no second sighting to be worth knowing of.
    if (first.at(0).reason == "died" && rows.at(0).reason != "died") {
      doubt_failure(rows.emplace_back(first[0]), "unconfirmed", "only one of two launches showed it");
      rows.back().case_name = "first launch";
    }
    return rows;
  }

  Context& m_context;
  Arm m_base;
  Arm m_own;
  HeavyLoad m_load;
  std::vector<HeavyUse> m_launches;
};

/// A quick comparison has no time for it, unless it is asked for.
bool is_worth_a_launch(const Context& context) {
  const Item& item = context.item();
  const auto asks_for_it = [](const std::vector<std::string>& names) {
    return has(names, "memory") ||
           std::ranges::any_of(names, [](const std::string& name) { return policy_of(name).heavy_use; });
  };
  return context.depth() != Depth::quick || asks_for_it(item.only) || asks_for_it(item.checks) ||
         asks_for_it(item.require);
}

} // namespace

Task<Rows> check_heavy_use(Context& context) {
  const ArmSpec& spec = context.plan().arm(context.item().base);
  if (!is_worth_a_launch(context) || !spec.recording.empty() || !spec.is_server()) {
    co_return Rows();
  }
  Arm own = co_await probe_capabilities(context, context.item().arm);
  Arm base = co_await probe_capabilities(context, context.item().base);
  if (!own.facts.generates || !base.facts.generates || own.is_program()) {
    co_return Rows();
  }
  HeavyCheck check(context, std::move(base), std::move(own));
  co_return co_await check.run();
}

} // namespace assay::checks
