#include "engines/command_line/program.hpp"

#include "base/shell.hpp"
#include "config/variables.hpp"
#include "engines/command_line/output.hpp"
#include "engines/process/command.hpp"
#include "engines/process/launch.hpp"
#include "system/digests.hpp"

#include <fstream>

namespace assay::engine {

namespace {

/// Each request loads the model, and a benchmark decides for itself how long it runs.
constexpr Seconds k_load_timeout{600};
constexpr Seconds k_benchmark_timeout{3600};

void link_entries(const fs::path& from, const fs::path& to, const fs::path& except) {
  fs::create_directories(to);
  for (const auto& entry : fs::directory_iterator(from, fs::directory_options::skip_permission_denied)) {
    if (entry.path().filename() != except) {
      fs::create_symlink(entry.path(), to / entry.path().filename());
    }
  }
}

/// A program finds its libraries and shaders beside it or in ../lib, so the copy gets links to all of those.
fs::path copy_among_links(const fs::path& executable, const fs::path& scratch) {
  const fs::path folder = fs::canonical(executable.parent_path());
  const fs::path mirror = scratch / "copy" / folder.filename();
  link_entries(folder.parent_path(), scratch / "copy", folder.filename());
  link_entries(folder, mirror, executable.filename());
  fs::copy_file(executable, mirror / executable.filename());
  return mirror / executable.filename();
}

} // namespace

Program::Program(ArmState& state, fs::path log, bool as_copy)
    : m_state(state), m_log(std::move(log)), m_as_copy(as_copy) {
  write_file(m_log, "");
  m_state.log.add_launch(m_log);
}

void Program::await_ready(Instant /*deadline*/) {
  const ArmSpec& arm = m_state.arm.spec;
  m_executable = program_of(arm, arm.command, m_state.directory);
  m_state.facts = Facts{.engine = arm.is_benchmark() ? k_benchmark_engine : k_generator_engine,
                        .model = model_named_by(arm),
                        .launched = true,
                        .executable = m_executable.string(),
                        .executable_sha256 = host::digest_of({m_executable}),
                        .generates = !arm.is_benchmark(),
                        .may_embed = false,
                        .surfaces = {"none"},
                        .slots = 1};
  if (m_as_copy && !fs::is_symlink(m_executable)) {
    m_executable = copy_among_links(m_executable, m_scratch.path());
  }
}

std::optional<ArmSpec> Program::command_for(const Request& request) const {
  ArmSpec arm = m_state.arm.spec;
  arm.command[0] = m_executable.string();
  if (arm.is_benchmark()) {
    return request.action == Action::benchmark ? std::optional(arm) : std::nullopt;
  }
  const Prompt& input = request.input;
  const bool takes_image =
      std::ranges::any_of(arm.command, [](const std::string& word) { return contains(word, "{image}"); });
  if (request.action != Action::generate || input.text().empty() || input.messages.size() > 1 ||
      input.images.size() != (takes_image ? 1U : 0U)) {
    return std::nullopt;
  }
  std::map<std::string, std::string> values{{"prompt", input.text()},
                                            {"tokens", std::to_string(request.max_tokens)}};
  if (takes_image) {
    const image::Encoded encoded = image::encode(input.images[0]);
    values["image"] = m_scratch.path() / replace_all(encoded.media_type, "/", ".");
    write_file(values["image"], encoded.bytes);
  }
  for (std::string& word : arm.command) {
    word = fill_in(word, values);
  }
  return arm;
}

Reply Program::run(const Request& request, Instant deadline, std::vector<Exchange>& exchanges) {
  const auto command = command_for(request);
  if (!command) {
    return {.outcome = Outcome::unsupported};
  }
  const Seconds timeout =
      command->is_benchmark() ? k_benchmark_timeout : k_load_timeout + m_state.rates.timeout_for({request});
  const Instant start = Clock::now();
  Reply ran = run_command({.command = *command,
                           .directory = m_state.directory,
                           .timeout = std::min<Seconds>(timeout, deadline - start),
                           .errors_apart = true,
                           .secrets = m_state.arm.secrets});
  std::ofstream(m_log, std::ios::app | std::ios::binary) << ran.text << ran.process.log;

  Reply reply = read_program_output(m_state.arm.spec, request, ran);
  ArmSpec shown = *command;
  shown.command[0] = m_state.arm.spec.command[0];
  reply.process.command = m_state.arm.redact(arm_text(shown));
  exchanges.push_back({m_state.arm.spec.name,
                       "",
                       reply.process.command,
                       {.status = ran.process.exit_status.value_or(-1),
                        .body = ran.text,
                        .sent = start,
                        .elapsed = ran.elapsed}});
  return reply;
}

std::vector<Reply> Program::send(const std::vector<Request>& requests, Instant deadline,
                                 std::vector<Exchange>& exchanges) {
  std::vector<Reply> replies;
  replies.reserve(requests.size());
  for (const Request& request : requests) {
    replies.push_back(request.action == Action::describe ? Reply{.inspection = {.facts = m_state.facts}}
                                                         : run(request, deadline, exchanges));
  }
  return replies;
}

} // namespace assay::engine
