#include "features/selftest/selftest.hpp"

#include "engines/process/sandbox.hpp"
#include "engines/process/supervisor.hpp"

#include "system/inspection.hpp"
#include "system/sampler.hpp"

#include "base/interrupt.hpp"
#include "base/shell.hpp"

#include <arpa/inet.h>
#include <csignal>
#include <sys/socket.h>
#include <unistd.h>

namespace assay::features {
namespace {

constexpr Seconds k_patience{10};
constexpr const char* k_variable = "ASSAY_SPECIMEN";

bool soon(const std::function<bool()>& holds) {
  for (const Instant end = Clock::now() + k_patience; !holds(); pause_for(Seconds(0.02))) {
    if (Clock::now() > end) {
      return false;
    }
  }
  return true;
}

bool lives(pid_t pid) {
  return std::ranges::count(host::processes(), pid, &host::ProcessEntry::pid) > 0;
}

Row row_of(const char* id, const char* name, bool holds, const std::string& expected) {
  return {.id = id,
          .case_name = name,
          .status = holds ? Status::pass : Status::fail,
          .blocking = !holds,
          .summary = (holds ? "" : "expected, but not seen: ") + expected};
}

/// Launches a process that listens on a port and has a child.
struct StandIn {
  /// With `nested`, it is launched by another assay, which can then be killed.
  explicit StandIn(bool nested) {
    ProcessSpec command{.words = {host::own_executable().string(), std::string(k_stand_in_flag),
                                  std::to_string(port), (folder.path() / "ids").string()},
                        .environment = current_environment(),
                        .log = folder.path() / "log"};
    command.environment[k_variable] = "set";
    if (nested) {
      command.words.emplace_back("nested");
      launcher.emplace(command);
    } else {
      process.emplace(folder.path(), command);
    }
    soon([&] { return fs::exists(folder.path() / "ids"); });
    ids = from_json<std::vector<pid_t>>(
        Json::parse(read_file_or_empty(folder.path() / "ids")).value_or(Json()));
  }

  bool is_gone() const {
    return !ids.empty() && soon([&] { return std::ranges::none_of(ids, lives); });
  }

  TemporaryFolder folder;
  int port = free_port();
  std::optional<engine::Supervised> process;
  std::optional<Process> launcher;
  std::vector<pid_t> ids;
};

void try_inspection(const StandIn& stand_in, Rows& rows) {
  const pid_t pid = stand_in.ids[0];
  host::ProcessView view = host::view_process(pid);
  std::error_code unseen;
  const auto add = [&](const char* name, bool holds, const char* expected) {
    rows.push_back(row_of("selftest.inspect", name, holds, expected));
  };
  add("port", has(host::listeners_on(stand_in.port), pid), "the process behind a port is found");
  add("executable", fs::equivalent(view.executable, host::own_executable(), unseen),
      "its executable is known");
  add("arguments", has(view.arguments, k_stand_in_flag) && view.environment[k_variable] == "set",
      "its arguments and variables are read");
  add("folder", fs::equivalent(view.directory, stand_in.folder.path(), unseen),
      "its working folder is known");
  add("libraries",
      std::ranges::any_of(view.mapped,
                          [](const fs::path& file) { return contains(file.filename().string(), "lib"); }),
      "the libraries that it has mapped are listed");
  add("children", std::ranges::count(host::processes(), pid, &host::ProcessEntry::parent) == 1,
      "its child is found");
  host::Sampler sampler({host::Subject::Kind::tree, pid});
  pause_for(Seconds(0.3));
  const Telemetry telemetry = sampler.finish();
  add("telemetry",
      telemetry.peak("engine_memory_bytes") > 0 && telemetry.rate("other_cpu_seconds").has_value(),
      "its memory and the machine's load are read");
}

void try_processes(Rows& rows) {
  StandIn stand_in(false);
  const std::string log = last_lines(stand_in.folder.path() / "log", 2);
  rows.push_back(row_of("selftest.launch", "", !stand_in.ids.empty(),
                        "a process starts under a supervisor" + (log.empty() ? "" : "; it said " + log)));
  if (stand_in.ids.empty()) {
    return;
  }
  try_inspection(stand_in, rows);
  stand_in.process.reset();
  rows.push_back(
      row_of("selftest.cleanup", "at the end", stand_in.is_gone(), "it and its child end with the run"));
  StandIn orphan(true);
  kill(orphan.launcher->pid(), SIGKILL);
  orphan.launcher->wait_for(k_patience);
  rows.push_back(
      row_of("selftest.cleanup", "after a kill", orphan.is_gone(), "they end when assay is killed"));
}

void try_sandbox(Rows& rows) {
  if (const auto& absent = engine::why_no_sandbox()) {
    rows.push_back({.id = "selftest.sandbox",
                    .status = Status::skip,
                    .reason = "absent",
                    .summary = "scenarios that run commands will be skipped: " + *absent});
    return;
  }
  const TemporaryFolder inside;
  const TemporaryFolder outside;
  write_file(outside.path() / "kept", "what was kept");
  const auto run = [&](const std::string& script, Seconds timeout = k_patience) {
    return engine::run_sandboxed(script, inside.path(), timeout);
  };
  const auto add = [&](const char* name, bool holds, const char* expected) {
    rows.push_back(row_of("selftest.sandbox", name, holds, expected));
  };
  add("inside", run("echo made > made").status == 0 && fs::exists(inside.path() / "made"),
      "a command writes in its workspace");
  const std::string beyond = shell_quote(outside.path().string());
  const engine::SandboxResult prying =
      run(fmt::format("cat {0}/kept; echo made > {0}/made; echo ran", beyond));
  add("outside",
      contains(prying.output, "ran") && !contains(prying.output, "what was kept") &&
          !fs::exists(outside.path() / "made"),
      "it neither reads nor writes another folder");
  add("time", !run("sleep 30", Seconds(0.3)).status, "one that overruns is stopped");
}

} // namespace

int run_stand_in(const std::vector<std::string>& arguments) {
  const auto linger = [] {
    pause_for(6 * k_patience);
    return 0;
  };
  if (arguments.size() == 3) {
    const engine::Supervised own({}, {.words = {host::own_executable().string(), std::string(k_stand_in_flag),
                                                arguments[0], arguments[1]},
                                      .environment = current_environment()});
    return linger();
  }
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(static_cast<std::uint16_t>(std::stoi(arguments.at(0))));
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  const Process child({.words = {"sleep", "60"}, .environment = current_environment()});
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener, 1) != 0) {
    throw Error("it cannot listen on loopback");
  }
  write_file(arguments.at(1), Json::array({getpid(), child.pid()}).dump());
  return linger();
}

Rows self_test() {
  Rows rows;
  for (const auto& [id, attempt] :
       {std::pair("selftest.launch", &try_processes), {"selftest.sandbox", &try_sandbox}}) {
    try {
      attempt(rows);
    } catch (const Error& error) {
      rows.push_back(row_of(id, "", false, fmt::format("it to run, but {}", error.what())));
    }
  }
  return rows;
}

} // namespace assay::features
