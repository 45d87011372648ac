#include "engines/process/sandbox.hpp"

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/text.hpp"
#include "engines/process/supervisor.hpp"
#include "system/family.hpp"

#include <fmt/format.h>

namespace assay::engine {

namespace {

using Words = std::vector<std::string>;

constexpr Seconds k_sandbox_poll_interval{0.05};
constexpr std::int64_t k_most_memory = std::int64_t{2} << 30U;
constexpr std::uintmax_t k_most_output = std::uintmax_t{1} << 20U;
constexpr std::uintmax_t k_most_disk = std::uintmax_t{256} << 20U;
constexpr std::uintmax_t k_bytes_of_an_entry = 4096;
constexpr std::size_t k_most_processes = 256;
constexpr std::size_t k_shown_at_each_end = 4000;

/// This holds the words that go before a command to confine it, and the environment that it then sees.
struct Confinement {
  Words words;
  Environment environment;
};

Confinement bubblewrap(const fs::path& program, const fs::path& folder) {
  Words words{program.string(), "--unshare-all", "--die-with-parent", "--new-session",
              "--cap-drop",     "ALL",           "--hostname",        "sandbox"};
  for (const char* system : {"/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives",
                             "/etc/ld.so.cache", "/etc/fonts", "/etc/chromium.d"}) {
    words.insert(words.end(), {"--ro-bind-try", system, system});
  }
  const std::string size = std::to_string(k_most_disk);
  words.insert(words.end(),
               {"--proc",  "/proc",         "--dev",      "/dev",         "--size",     size,
                "--tmpfs", "/dev/shm",      "--size",     size,           "--tmpfs",    "/tmp",
                "--bind",  folder.string(), "/workspace", "--chdir",      "/workspace", "--remount-ro",
                "/dev",    "--remount-ro",  "/proc",      "--remount-ro", "/"});
  return {words, {{"PATH", "/usr/local/bin:/usr/bin:/bin"}, {"HOME", "/tmp"}}};
}

/// Seatbelt cannot mount, so a command sees each folder at its real path, and `home` stands for its own /tmp.
/// /usr/bin/python3 and its kind are stubs that start the selected developer tools. Homebrew's etc and var
/// hold the user's data, and stay closed.
Confinement seatbelt(const fs::path& program, const fs::path& folder, const fs::path& home) {
  const char* profile =
      R"((version 1) (deny default) (import "system.sb") (allow process-fork process-exec file-read-metadata))"
      R"( (allow file-read* (subpath "/usr") (subpath "/bin") (subpath "/Library/Developer"))"
      R"( (regex #"^/Applications/Xcode[^/]*\.app") (literal "/Library/Preferences/com.apple.dt.Xcode.plist"))"
      R"( (subpath "/private/var/select") (literal "/private/var/db/xcode_select_link"))"
      R"( (regex #"^/opt/homebrew/(bin|Cellar|Frameworks|lib|opt|share)/")))"
      R"( (allow file* (subpath (param "FOLDER")) (subpath (param "HOME"))) (deny network*))";
  const std::string real_home = fs::canonical(home).string();
  return {{program.string(), "-D", "FOLDER=" + fs::canonical(folder).string(), "-D", "HOME=" + real_home,
           "-p", profile},
          {{"PATH", "/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin"},
           {"HOME", real_home},
           {"TMPDIR", real_home}}};
}

std::optional<fs::path> on_path(const char* name) {
  return find_program(name, current_environment());
}

/// Returns nothing if the machine has no program to confine a command with.
std::optional<Confinement> confinement(const fs::path& folder, const fs::path& home) {
  if (const auto program = on_path("bwrap")) {
    return bubblewrap(*program, folder);
  }
  const auto program = on_path("sandbox-exec");
  return program ? std::optional(seatbelt(*program, folder, home)) : std::nullopt;
}

/// Returns the bytes in `folder`, and stops counting once they pass the limit.
std::uintmax_t disk_used(const fs::path& folder) {
  std::uintmax_t bytes = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end;
       !error && entry != end && bytes <= k_most_disk; entry.increment(error)) {
    std::error_code gone;
    const std::uintmax_t size = entry->is_symlink(gone) ? 0 : entry->file_size(gone);
    bytes += k_bytes_of_an_entry + (gone ? 0 : size);
  }
  return bytes;
}

std::string limit_passed(const Process& process, const fs::path& folder, const fs::path& home,
                         const fs::path& output) {
  if (std::error_code error; fs::file_size(output, error) > k_most_output) {
    return "it printed more than 1 MiB";
  }
  if (host::family_of(host::processes(), process.pid()).size() > k_most_processes) {
    return fmt::format("it started more than {} processes", k_most_processes);
  }
  if (host::family_memory(process.pid()).own > k_most_memory) {
    return "it took more than 2 GiB of memory";
  }
  if (disk_used(home) > k_most_disk) {
    return "its home folder grew past 256 MiB";
  }
  return disk_used(folder) > k_most_disk ? "the workspace grew past 256 MiB" : "";
}

std::string both_ends(const fs::path& output) {
  const std::uintmax_t size = fs::file_size(output);
  if (size <= 2 * k_shown_at_each_end) {
    return read_file_or_empty(output);
  }
  const std::string end = read_end_of_file(output, k_shown_at_each_end).value_or("");
  fs::resize_file(output, k_shown_at_each_end);
  return fmt::format("{}\n[{} bytes are left out]\n{}", read_file_or_empty(output),
                     size - (2 * k_shown_at_each_end), end);
}

} // namespace

const std::optional<std::string>& why_no_sandbox() {
  static const std::optional<std::string> cause = []() -> std::optional<std::string> {
    const TemporaryFolder folder;
    if (!confinement(folder.path(), folder.path())) {
      return "there is no sandbox; install bubblewrap";
    }
    const SandboxResult trial = run_sandboxed("true", folder.path(), Seconds(20));
    return trial.status == 0
               ? std::nullopt
               : std::optional("the sandbox does not start: " + in_quotes(trim(trial.output), 160));
  }();
  return cause;
}

bool has_workspace_mount() {
  return on_path("bwrap") || !on_path("sandbox-exec");
}

SandboxResult run_sandboxed(const std::string& script, const fs::path& folder, Seconds timeout) {
  const TemporaryFolder home;
  std::optional<Confinement> sandbox = confinement(fs::absolute(folder), home.path());
  if (!sandbox) {
    throw Error("there is no sandbox to run a command in");
  }
  // The kernel's limits on one file and one process also hold between two polls.
  const std::string limits =
      fmt::format("ulimit -f {}; ulimit -d {} 2>/dev/null; ulimit -c 0; exec /bin/sh -c \"$0\"",
                  2 * k_most_disk / 1024, 2 * k_most_memory / 1024);
  sandbox->words.insert(sandbox->words.end(), {"/bin/sh", "-c", limits, script});
  sandbox->environment.insert({{"LANG", "C.UTF-8"}, {"PYTHONDONTWRITEBYTECODE", "1"}});
  const TemporaryFolder scratch;
  const fs::path output = scratch.path() / "output";
  write_file(output, "");
  SandboxResult result;
  {
    Supervised process(folder, {sandbox->words, sandbox->environment, output, {}, "/dev/null"});
    const Instant deadline = Clock::now() + timeout;
    while (result.stopped.empty() && !(result.status = process.wait_for(k_sandbox_poll_interval))) {
      throw_if_interrupted();
      result.stopped = Clock::now() > deadline ? "it ran for more than " + format_duration(timeout)
                                               : limit_passed(process, folder, home.path(), output);
    }
  }
  result.output = both_ends(output);
  return result;
}

} // namespace assay::engine
