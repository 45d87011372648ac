#include "base/text.hpp"
#include "checks/check.hpp"
#include "checks/common/capabilities.hpp"
#include "checks/identity/steadiness.hpp"

#include <fmt/format.h>

namespace assay::checks {

namespace {

constexpr const char* k_start_id = "identity.start";

Task<Row> start(Context& context, const std::string& name) {
  context.activity = {"starting " + name};
  try {
    // A user's request must be the first that a fresh server gets, and a preflight must be quick.
    const bool briefly = context.item().request || context.item().preflight;
    const std::string used = co_await arm_in_use(context, name);
    const Arm arm = co_await (briefly ? describe : probe_capabilities)(context, used);
    if (!arm.facts.launched) {
      co_await watch_at_start(context, name);
    }
    co_return Row{.id = k_start_id,
                  .summary = fmt::format("{} answers", arm.facts.engine),
                  .data = briefly ? Json::object({{"load_seconds", arm.load_time.count()}})
                                  : Json::object({{"load_seconds", arm.load_time.count()},
                                                  {"top_logprobs",
                                                   std::max(arm.raw.top_logprobs, arm.chat.top_logprobs)},
                                                  {"token_ids", arm.token_ids},
                                                  {"forcing", arm.forcing},
                                                  {"cache_counts", arm.cache_counts}})};
  } catch (const Unanswered& unanswered) {
    Row row = unanswered_row(k_start_id, unanswered);
    if (unanswered.why == Unanswered::Why::not_working) {
      row.status = Status::fail;
      row.summary = fmt::format("arm {} starts, but {}", name, unanswered.message);
      row.details = split(unanswered.log, '\n');
    }
    co_return row;
  }
}

} // namespace

/// The new arm goes first: it is the likelier not to start, and parity needs the baseline loaded next.
Task<Rows> check_start(Context& context) {
  const Item& item = context.item();
  Row row = co_await start(context, item.arm);
  if (row.status == Status::error || !item.compares()) {
    co_return Rows{row};
  }
  Row base = co_await start(context, item.base);
  if (base.status == Status::error) {
    base.arm = item.base;
    co_return Rows{base};
  }
  if (row.status == Status::fail) {
    row.change = base.status == Status::fail ? Change::preexisting : Change::regression;
  } else if (base.status == Status::fail && row.status == Status::pass) {
    row.change = Change::fixed;
    row.summary = base.summary;
  }
  co_return Rows{row};
}

} // namespace assay::checks
