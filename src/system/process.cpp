#include "system/process.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <arpa/inet.h>
#include <array>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <random>
#include <set>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace assay {

namespace {

constexpr int k_signal_base = 128;

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  std::ranges::transform(strings, std::back_inserter(pointers), [](std::string& s) { return s.data(); });
  pointers.push_back(nullptr);
  return pointers;
}

bool is_executable(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

/// Returns zero if this loopback port can be bound, and otherwise `errno`.
int error_in_binding(int port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  address.sin_port = htons(static_cast<std::uint16_t>(port));
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const int cause = bind(listener, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 ? 0 : errno;
  close(listener);
  return cause;
}

} // namespace

std::optional<fs::path> find_program(const std::string& name, const Environment& environment) {
  const auto path = environment.find("PATH");
  const bool search = !contains(name, "/") && path != environment.end();
  for (const std::string& folder : split(search ? path->second : "", ':')) {
    if (const fs::path candidate = fs::path(folder) / name; is_executable(candidate)) {
      return fs::absolute(candidate);
    }
  }
  return std::nullopt;
}

int free_port() {
  // An engine may take a minute to bind its port. Meanwhile the system may give any port from 32768 up to
  // another program or connection, and Kubernetes claims those from 30000 up without binding them.
  constexpr int first = 12000;
  constexpr std::size_t count = 18000;
  constexpr int most_tries = 1000;
  static std::set<int> given;
  if (given.size() > count / 2) {
    given.clear();
  }
  std::random_device random;
  int cause = EADDRINUSE;
  for (int tries = 0; tries < most_tries && cause == EADDRINUSE; ++tries) {
    const int port = first + static_cast<int>(random() % count);
    cause = given.insert(port).second ? error_in_binding(port) : EADDRINUSE;
    if (cause == 0) {
      return port;
    }
  }
  throw Error("cannot find a free port: {}", std::strerror(cause));
}

Process::Process(const ProcessSpec& command) {
  const auto program = find_program(command.words.at(0), command.environment);
  std::array<int, 2> lifeline{};
  if (!program || pipe(lifeline.data()) != 0) {
    throw Error("cannot run {}: {}", in_quotes(command.words[0], 300),
                std::strerror(program ? errno : ENOENT));
  }
  for (const int end : lifeline) {
    fcntl(end, F_SETFD, FD_CLOEXEC);
  }

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, lifeline[0], STDIN_FILENO);
  if (!command.log.empty()) {
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, command.log.c_str(),
                                     O_WRONLY | O_CREAT | O_APPEND, 0644);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  }
  if (!command.errors.empty()) {
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, command.errors.c_str(),
                                     O_WRONLY | O_CREAT | O_APPEND, 0644);
  }
  if (!command.input.empty()) {
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, command.input.c_str(), O_RDONLY, 0);
  }

  sigset_t defaults;
  sigemptyset(&defaults);
  sigaddset(&defaults, SIGPIPE);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &defaults);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> words = command.words;
  std::vector<std::string> variables;
  for (const auto& [name, value] : command.environment) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  const int failure = posix_spawn(&m_pid, program->c_str(), &actions, &attributes, pointers_to(words).data(),
                                  pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(lifeline[0]);
  m_lifeline = lifeline[1];
  if (failure != 0) {
    cut_lifeline();
    throw Error("cannot run {}: {}", program->string(), std::strerror(failure));
  }
}

Process::~Process() {
  cut_lifeline();
}

void Process::cut_lifeline() {
  if (m_lifeline >= 0) {
    close(std::exchange(m_lifeline, -1));
  }
}

void Process::share_lifeline() const {
  fcntl(m_lifeline, F_SETFD, 0);
}

std::optional<int> Process::wait_for(Seconds timeout) {
  const Instant end = Clock::now() + timeout;
  while (!m_status) {
    if (int status = 0; waitpid(m_pid, &status, WNOHANG) == m_pid) {
      m_status = WIFSIGNALED(status) ? k_signal_base + WTERMSIG(status) : WEXITSTATUS(status);
    } else if (Clock::now() >= end) {
      break;
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }
  return m_status;
}

std::string describe_exit(int status) {
  const int signal = status - k_signal_base;
  return signal > 0 && signal < NSIG ? fmt::format("signal {} ({})", signal, strsignal(signal))
                                     : fmt::format("exit code {}", status);
}

} // namespace assay
