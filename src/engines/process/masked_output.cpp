#include "engines/process/masked_output.hpp"

#include "base/error.hpp"
#include "base/time.hpp"

#include <array>
#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

namespace assay::engine {

namespace {

constexpr int k_poll_milliseconds = 100;
constexpr std::size_t k_buffer_bytes = 65'536;

/// A process that has escaped its supervisor may write for ever.
constexpr Seconds k_drain_timeout{1};

bool is_same_file(int a, int b) {
  struct stat first{};
  struct stat second{};
  return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

/// Drops the bytes that a full disk refuses, so that the engine does not block on its pipe.
void write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) {
      return;
    }
    bytes.remove_prefix(written < 0 ? 0 : static_cast<std::size_t>(written));
  }
}

} // namespace

MaskedOutput::MaskedOutput(const std::vector<std::string>& forms) {
  if (forms.empty()) {
    return;
  }
  // Outputs that share a file share a pipe, which keeps their lines in order.
  if (is_same_file(STDOUT_FILENO, STDERR_FILENO)) {
    divert({STDOUT_FILENO, STDERR_FILENO}, forms);
  } else {
    divert({STDOUT_FILENO}, forms);
    divert({STDERR_FILENO}, forms);
  }
  m_copier = std::thread([this] { copy_until_stopped(); });
}

MaskedOutput::~MaskedOutput() {
  for (const Channel& channel : m_channels) {
    for (const int output : channel.outputs) {
      dup2(channel.target, output);
    }
  }
  m_stopping = true;
  if (m_copier.joinable()) {
    m_copier.join();
  }
  for (Channel& channel : m_channels) {
    write_all(channel.target, channel.masker.finish());
    close(channel.source);
    close(channel.target);
  }
}

void MaskedOutput::divert(std::vector<int> outputs, const std::vector<std::string>& forms) {
  std::array<int, 2> ends{};
  const int target = fcntl(outputs[0], F_DUPFD_CLOEXEC, 0);
  if (target < 0 || pipe(ends.data()) != 0) {
    throw Error("cannot make a pipe for the log: {}", std::strerror(errno));
  }
  fcntl(ends[0], F_SETFD, FD_CLOEXEC);
  for (const int output : outputs) {
    dup2(ends[1], output);
  }
  close(ends[1]);
  m_channels.push_back({std::move(outputs), ends[0], target, Masker(forms)});
}

void MaskedOutput::copy_until_stopped() {
  std::vector<pollfd> sources;
  sources.reserve(m_channels.size());
  for (const Channel& channel : m_channels) {
    sources.push_back({.fd = channel.source, .events = POLLIN});
  }
  std::vector<char> buffer(k_buffer_bytes);
  Instant last_running = Clock::now();
  for (std::size_t open = sources.size(); open > 0;) {
    const bool is_stopping = m_stopping;
    last_running = is_stopping ? last_running : Clock::now();
    const int ready = poll(sources.data(), sources.size(), is_stopping ? 0 : k_poll_milliseconds);
    for (std::size_t i = 0; i < sources.size() && ready > 0; ++i) {
      if (sources[i].revents == 0) {
        continue;
      }
      const ssize_t size = read(sources[i].fd, buffer.data(), buffer.size());
      if (size > 0) {
        Channel& channel = m_channels[i];
        write_all(channel.target, channel.masker.feed({buffer.data(), static_cast<std::size_t>(size)}));
      } else if (size == 0 || errno != EINTR) {
        sources[i].fd = -1;
        --open;
      }
    }
    if (is_stopping && (ready == 0 || Clock::now() > last_running + k_drain_timeout)) {
      return;
    }
  }
}

} // namespace assay::engine
