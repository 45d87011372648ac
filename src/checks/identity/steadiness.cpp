// Checks that the engine stayed the same during the run, and had no other client.

#include "checks/identity/steadiness.hpp"

namespace assay::checks {

namespace {

constexpr const char* k_stable = "identity.stable";
constexpr const char* k_exclusive = "identity.exclusive";

Task<Row> recheck(Context& context, std::string name) {
  const std::string used = co_await arm_in_use(context, name);
  const Arm arm = co_await describe(context, used);
  const Request inspect{.action = Action::inspect};
  const Reply now = co_await context.ask(used, inspect);
  const std::vector<std::string> changes =
      now.inspection.facts ? differences(arm.facts, *now.inspection.facts) : std::vector{now.error};
  if (changes.empty()) {
    co_return Row{.id = k_stable, .arm = name, .summary = "it is the same at the end as at the start"};
  }
  co_return Row{.id = k_stable,
                .arm = name,
                .status = Status::error,
                .reason = "changed",
                .summary = fmt::format("arm {} changed during the run: {}", name, join(changes, ", "))};
}

Task<Row> look_for_others(Context& context, std::string name) {
  if (context.plan().arm(name).launched()) {
    co_return Row{.id = k_exclusive, .arm = name, .summary = "assay launched it, on a port of its own"};
  }
  std::vector<std::string> signs = (co_await watch_at_start(context, name)).inspection.signs;
  context.activity = {"watching for other clients"};
  const Request watch{.action = Action::watch};
  const Reply after = co_await context.ask(name, watch);
  std::ranges::copy_if(after.inspection.signs, std::back_inserter(signs),
                       [&](const std::string& sign) { return !has(signs, sign); });
  if (!signs.empty()) {
    co_return Row{.id = k_exclusive,
                  .arm = name,
                  .status = Status::unresolved,
                  .reason = "contended",
                  .summary = fmt::format("another client is using arm {}, which voids what was measured: {}",
                                         name, join(signs, "; ")),
                  .headline = "another client is using the server"};
  }
  co_return Row{.id = k_exclusive,
                .arm = name,
                .status = after.ok() ? Status::pass : Status::skip,
                .reason = after.ok() ? "" : "not_observable",
                .summary = after.ok() ? "no other client was seen" : after.error};
}

/// Other rows report an arm that never started or has died.
Task<Rows> for_each_arm(Context& context, Task<Row> (*ask)(Context&, std::string)) {
  Rows rows;
  for (const std::string& name : context.item().arms()) {
    try {
      if (name != context.item().control && name != context.item().reference &&
          context.plan().arm(name).recording.empty()) {
        rows.push_back(co_await ask(context, name));
      }
    } catch (const Unanswered& unanswered) {
      rows.push_back({.id = std::string(context.check()),
                      .arm = name,
                      .status = Status::skip,
                      .reason = "not_applicable",
                      .summary = unanswered.message});
    }
  }
  co_return rows;
}

} // namespace

Task<Reply> watch_at_start(Context& context, std::string arm) {
  const Context::Sharing sharing(context);
  context.activity = {"watching for other clients"};
  const Request watch{.action = Action::watch, .texts = {context.item().name, context.item().step}};
  co_return co_await context.ask(arm, watch);
}

Task<Rows> check_exclusive(Context& context) {
  return for_each_arm(context, look_for_others);
}

Task<Rows> check_stable(Context& context) {
  return for_each_arm(context, recheck);
}

} // namespace assay::checks
