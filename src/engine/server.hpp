#pragma once

#include "engine/engine.hpp"
#include "engine/supervisor.hpp"

namespace assay::engine {

/// One launch of an arm, or the attachment to its URL. An attached server is never signalled.
class Server : public Engine {
public:
  /// Launches it, without waiting.
  Server(ArmState& state, fs::path log);
  ~Server() override;

  void await_ready(Instant deadline) override;
  std::vector<Reply> send(const std::vector<Request>& requests, Instant deadline,
                          std::vector<Exchange>& exchanges) override;
  bool healthy() override;
  void freeze(bool frozen) override;
  std::int64_t resident_bytes() const override;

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
  std::optional<Supervised> m_process;
  Facts m_facts;
  bool m_died = false;
  bool m_frozen = false;
};

} // namespace assay::engine
