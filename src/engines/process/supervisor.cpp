#include "engines/process/supervisor.hpp"

#include "base/interrupt.hpp"
#include "base/text.hpp"
#include "config/secret_search.hpp"
#include "engines/process/masked_output.hpp"
#include "system/family.hpp"

#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <thread>
#include <unistd.h>
#include <utility>

namespace assay::engine {

namespace {

constexpr Seconds k_stop_command_timeout{30};
constexpr Seconds k_grace{2};
constexpr Seconds k_exit_timeout{60};
constexpr int k_inherited_descriptors = 256;
constexpr Seconds k_kill_timeout{20};

/// Holds the texts to mask, one a line. Unlike an argument, a variable is hidden from other users.
constexpr const char* k_masked_variable = "ASSAY_SUPERVISOR_MASKS";

bool lifeline_holds() {
  pollfd lifeline{.fd = STDIN_FILENO, .events = POLLIN};
  return poll(&lifeline, 1, 20) <= 0 && !interrupted();
}

std::vector<pid_t> family(const Process& engine) {
  return host::family_of(host::processes(), getpid(), engine.pid());
}

void signal_all(const std::vector<pid_t>& pids, int signal) {
  for (const pid_t pid : pids) {
    kill(pid, signal);
  }
}

void end_family(const Process& engine) {
  signal_all(family(engine), SIGTERM);
  const Instant start = Clock::now();
  for (auto left = family(engine); !left.empty() && Clock::now() < start + k_kill_timeout;
       left = family(engine)) {
    if (Clock::now() > start + k_grace) {
      signal_all(left, SIGKILL);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

/// The supervisor's arguments are the directory, the command's input, the length of `stop`, `stop` and the
/// command. The supervisor changes directory itself, as posix_spawn cannot before glibc 2.29.
ProcessSpec under_supervisor(const fs::path& directory, ProcessSpec command,
                             const std::vector<std::string>& stop, const std::vector<std::string>& secrets) {
  std::vector<std::string> forms = printed_forms(secrets);
  // Each line of such a secret is a form of its own.
  std::erase_if(forms, [](const std::string& form) { return contains(form, "\n"); });
  command.environment[k_masked_variable] = join(forms, "\n");
  std::vector<std::string> words{host::own_executable().string(), std::string(k_supervisor_flag),
                                 directory.string(), std::exchange(command.input, {}).string(),
                                 std::to_string(stop.size())};
  words.insert(words.end(), stop.begin(), stop.end());
  command.words.insert(command.words.begin(), words.begin(), words.end());
  return command;
}

} // namespace

Supervised::Supervised(const fs::path& directory, const ProcessSpec& command,
                       const std::vector<std::string>& stop, const std::vector<std::string>& secrets)
    : Process(under_supervisor(directory, command, stop, secrets)) {}

Supervised::~Supervised() {
  cut_lifeline();
  wait_for(k_exit_timeout);
}

int supervise(const std::vector<std::string>& arguments) {
  catch_interrupts();
  host::adopt_orphans();
  // An inherited descriptor may be a Cleanup's lifeline, which a daemon that the command leaves must not
  // hold.
  for (int descriptor = STDERR_FILENO + 1; descriptor < k_inherited_descriptors; ++descriptor) {
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  }
  Environment environment = current_environment();
  std::vector<std::string> forms = split(environment[k_masked_variable], '\n');
  std::erase(forms, "");
  environment.erase(k_masked_variable);
  const MaskedOutput output(forms);

  if (!arguments.at(0).empty()) {
    fs::current_path(arguments[0]);
  }
  const auto first_word = arguments.begin() + 3 + std::stoi(arguments.at(2));
  const ProcessSpec stop{.words = {arguments.begin() + 3, first_word}, .environment = environment};
  Process engine(
      {.words = {first_word, arguments.end()}, .environment = stop.environment, .input = arguments[1]});

  // A launcher such as `docker run -d` succeeds and leaves the engine running until its stop command.
  std::optional<int> status;
  while (lifeline_holds() && (!status || (*status == 0 && !stop.words.empty()))) {
    status = engine.wait_for({});
  }

  signal_all(family(engine), SIGCONT);
  if (!stop.words.empty() && find_program(stop.words[0], stop.environment)) {
    Process(stop).wait_for(k_stop_command_timeout);
  }
  end_family(engine);
  return status.value_or(0);
}

} // namespace assay::engine
