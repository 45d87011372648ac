// Runs a plan's commands: its tests, and the support steps around them.

#include "checks/common/expectations.hpp"
#include "checks/context.hpp"

namespace assay::checks {

namespace {

constexpr std::size_t k_log_lines = 30;
constexpr std::size_t k_fact_bytes = 300;

/// A command that is killed, or that a shell cannot run, has not failed in the way that was meant.
constexpr int k_first_abnormal_status = 126;
constexpr int k_first_signal_status = 129;

void examine_ending(const CommandStep& step, const Reply& reply, Examination& result) {
  Examination ending;
  const char* reason = reply.process.exit_status >= k_first_signal_status ? "crashed" : "exit_status";
  if (!reply.ok()) {
    ending.misses.push_back({std::string(name_of(reply.outcome)), "it to end", "that " + reply.error});
  } else if (step.exit) {
    ending.expect(reply.process.exit_status == step.exit,
                  {reason, describe_exit(*step.exit), describe_exit(*reply.process.exit_status)});
  } else if (step.fails) {
    ending.expect(reply.process.exit_status > 0 && reply.process.exit_status < k_first_abnormal_status,
                  {reason, "it to fail by itself", describe_exit(*reply.process.exit_status)});
  }
  result.misses.insert(result.misses.begin(), ending.misses.begin(), ending.misses.end());
}

/// The plan cannot continue after a support step fails, but that failure says nothing about the engine.
Row support_step_row(const CommandStep& step, const Reply& reply, Row row) {
  row.notable = false;
  row.failure.reset();
  if (row.status != Status::pass) {
    row.status = Status::error;
    row.reason = step.role == Role::precondition ? "unmet" : "failed";
    row.summary = fmt::format("{} {}: {}", arm_text(step.command),
                              step.role == Role::precondition ? "says no" : "failed",
                              reply.ok() ? describe_exit(*reply.process.exit_status) : reply.error);
    row.details = split(last_lines_of(reply.text, k_log_lines), '\n');
    std::erase(row.details, "");
  }
  if (step.role == Role::fact && !step.exit && reply.process.exit_status != 0) {
    return {.id = row.id, .status = Status::skip, .reason = "optional", .summary = "it could not be read"};
  }
  if (step.role == Role::fact && row.status == Status::pass) {
    row.summary = head(replace_all(std::string(trim(reply.text)), "\n", "; "), k_fact_bytes);
    row.data.set("value", trim(reply.text));
  }
  return row;
}

} // namespace

Task<Rows> check_command(Context& context) {
  const CommandStep& step = *context.item().command;
  context.activity = {std::string(head(arm_text(step.command), 60))};
  Probe probe = Probe::in_turn(
      "", {{.action = Action::execute, .arguments = {.command = step.command, .timeout = step.timeout}}});
  probe.despite_budget = step.role == Role::cleanup ? std::optional(true) : std::nullopt;
  const Reply reply = (co_await context.observe(probe)).replies.at(0);

  Examination result = examine(step.output, reply.text);
  examine_ending(step, reply, result);
  const std::string ending = reply.process.exit_status ? describe_exit(*reply.process.exit_status) : "";
  Row row = result.row(context.check(), step.fails ? "it fails as it should, with " + ending : ending,
                       step.fails ? "What should make it fail no longer does, so it guards nothing."
                                  : "The command's output may name it.");
  row.data.set("exit_status", reply.process.exit_status)
      .set("seconds", reply.elapsed.count())
      .set("log", reply.process.log);
  if (step.role != Role::test) {
    co_return Rows{support_step_row(step, reply, row)};
  }
  if (reply.outcome == Outcome::unsupported) {
    co_return Rows{{.id = row.id, .status = Status::error, .reason = "not_started", .summary = reply.error}};
  }
  if (row.failure) {
    row.failure->command = arm_text(step.command);
    row.failure->log = last_lines_of(reply.text, k_log_lines);
  }
  doubt_if_cut(step.output, reply.truncated, row);
  co_return Rows{row};
}

} // namespace assay::checks
