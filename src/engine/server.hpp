#pragma once

#include "engine/dialect.hpp"
#include "engine/pace.hpp"
#include "plan/secrets.hpp"

namespace assay::engine {

/// What outlasts one launch of an arm.
struct ArmState {
  RevealedArm arm;
  fs::path directory;
  Pace pace;
  const Dialect* dialect = nullptr;
  std::optional<Facts> facts;
};

/// One launch of an arm, or the attachment to its URL. An attached server is never signalled.
class Server {
public:
  /// Launches it, without waiting.
  Server(ArmState& state, fs::path log);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  /// Ends it, and waits until it has gone.
  ~Server();

  /// Waits until it has loaded its model and answered once. Throws Unanswered if it does not by `deadline`.
  void await_ready(Instant deadline);

  /// Sends the requests at once, and appends their bytes to `exchanges`. What is open at `deadline` is hung.
  std::vector<Reply> send(const std::vector<Request>& requests, Instant deadline,
                          std::vector<Exchange>& exchanges);

  /// False once it has crashed or hung.
  bool healthy();

  /// Stops or continues all its processes, so that threads which spin when idle leave the others alone.
  void freeze(bool frozen);

  /// The memory that its processes hold, mapped weights included.
  std::int64_t resident_bytes() const;

  std::string log_tail() const;

private:
  Answer inquire(const std::string& path, const Json& body);
  bool is_unhealthy() const;
  void await_listening(Instant deadline);
  void load_model(Instant deadline);
  Reply first_request(Action action, bool chat, Instant deadline);
  Reply local_reply(const Request& request) const;
  std::vector<Reply> exchange(const std::vector<Request>& requests, Seconds timeout,
                              const std::function<bool()>& give_up, std::vector<Exchange>& exchanges);
  Unanswered failure(Unanswered::Why why, const std::string& message) const;

  ArmState& m_state;
  fs::path m_log;
  std::string m_url;
  std::optional<Process> m_process;
  Facts m_facts;
  bool m_died = false;
  bool m_frozen = false;
};

} // namespace assay::engine
