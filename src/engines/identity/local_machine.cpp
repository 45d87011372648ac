#include "engines/identity/machine.hpp"
#include "engines/process/command.hpp"
#include "engines/process/log.hpp"
#include "system/digests.hpp"

#include <sys/utsname.h>

#include <fstream>

namespace assay::engine {

namespace {

constexpr Seconds k_command_timeout{120};

class LocalMachine : public Machine {
public:
  bool is_native() const override { return true; }

  std::string system() override {
    utsname names{};
    uname(&names);
    return lower(names.sysname);
  }

  std::vector<pid_t> listeners_on(int port) override { return host::listeners_on(port); }
  std::vector<host::ProcessEntry> processes() override { return host::processes(); }
  host::ProcessView view(pid_t pid) override { return host::view_process(pid); }

  std::optional<std::vector<std::string>> list(const fs::path& folder) override {
    std::error_code failure;
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(folder, failure)) {
      std::error_code ignored;
      names.push_back(entry.path().filename().string() + (entry.is_directory(ignored) ? "/" : ""));
    }
    std::ranges::sort(names);
    return failure ? std::nullopt : std::optional(names);
  }

  std::optional<std::string> read_end(const fs::path& file) override {
    return read_end_of_file(file, ArmLog::k_max_bytes);
  }

  std::optional<bool> holds(const fs::path& file, const std::string& marker) override {
    std::ifstream stream(file, std::ios::binary);
    std::string window;
    for (std::string block(std::size_t{1} << 20U, '\0'); stream;) {
      stream.read(block.data(), static_cast<std::streamsize>(block.size()));
      window.erase(0, window.size() - std::min(window.size(), marker.size()));
      if (contains(window.append(block, 0, static_cast<std::size_t>(stream.gcount())), marker)) {
        return true;
      }
    }
    return stream.eof() ? std::optional(false) : std::nullopt;
  }

  std::vector<std::string> digests(const std::vector<fs::path>& files) override {
    std::vector<std::string> result;
    std::ranges::transform(files, std::back_inserter(result),
                           [&](const fs::path& file) { return digest({file}); });
    return result;
  }

  std::string digest(const std::vector<fs::path>& files) override { return host::digest_of(files); }

  /// The words may name whatever program listens on a port, which must not gain this user's rights.
  Reply run(const std::vector<std::string>& words, const Environment& variables) override {
    if (const auto stamp = host::stamp_of(words.at(0));
        stamp && contains(words[0], "/") && !stamp->is_trusted) {
      return {.outcome = Outcome::unsupported,
              .error = fmt::format("{} belongs to another user, so assay does not run it", words[0])};
    }
    return run_command({.command = {.command = words, .env = variables}, .timeout = k_command_timeout});
  }
};

} // namespace

std::shared_ptr<Machine> local_machine() {
  return std::make_shared<LocalMachine>();
}

} // namespace assay::engine
