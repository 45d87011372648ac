#include "engines/process/command.hpp"

#include "base/interrupt.hpp"
#include "engines/process/launch.hpp"
#include "engines/process/log.hpp"
#include "engines/process/supervisor.hpp"

namespace assay::engine {

namespace {

constexpr Seconds k_poll_interval{0.1};
constexpr std::uintmax_t k_max_output_bytes = std::uintmax_t{1} << 30U;

std::uintmax_t size_of(const fs::path& file) {
  std::error_code failure;
  const std::uintmax_t size = fs::file_size(file, failure);
  return failure ? 0 : size;
}

} // namespace

Reply run_command(const Command& run) {
  const ArmSpec& spec = run.command;
  if (const auto cause = why_not_runnable(spec, spec.command, run.directory)) {
    return {.outcome = Outcome::unsupported, .error = *cause};
  }
  const TemporaryFolder scratch;
  const fs::path output = run.log.empty() ? scratch.path() / "output" : fs::absolute(run.log);
  const fs::path errors = run.errors_apart ? scratch.path() / "errors" : "";
  write_file(scratch.path() / "input", run.input);
  write_file(output, "");

  Reply reply;
  const Instant start = Clock::now();
  {
    Supervised process(run.directory,
                       {spec.command, environment_of(spec), output, errors, scratch.path() / "input"}, {},
                       run.secrets);
    while (reply.ok() && !(reply.process.exit_status = process.wait_for(k_poll_interval))) {
      throw_if_interrupted();

      if (Clock::now() - start > run.timeout) {
        reply = {.outcome = Outcome::hung, .error = "it had not ended after " + format_duration(run.timeout)};
      } else if (size_of(output) + size_of(errors) > k_max_output_bytes) {
        reply = {.outcome = Outcome::broken, .error = "it printed more than the limit of 1 GiB"};
      }
    }
    reply.elapsed = Clock::now() - start;
  }
  reply.text = read_end_of_file(output, ArmLog::k_max_bytes).value_or("");
  reply.process.log = read_end_of_file(errors, ArmLog::k_max_bytes).value_or("");
  reply.truncated = size_of(output) > ArmLog::k_max_bytes;
  return reply;
}

Reply run_step(const ArmSpec& command, Seconds timeout, const fs::path& directory, const Environment& secrets,
               const fs::path& log) {
  const RevealedArm revealed = reveal(command, secrets);
  return run_command({.command = revealed.spec,
                      .directory = directory / command.directory,
                      .timeout = timeout,
                      .log = log,
                      .secrets = revealed.secrets});
}

} // namespace assay::engine
