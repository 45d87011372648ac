#pragma once

#include "runner/probe_executor.hpp"
#include "store/attempt.hpp"
#include "store/store.hpp"

namespace assay::features {

/// Holds one reply, with what was seen of it at the socket.
struct Turn {
  Reply reply;
  http::Response response;
  std::string log; ///< It is the end of the log, if the engine died.
};

/// Sends a campaign's requests through the runner's executor, and stores each exchange. It does not use
/// runner::Jobs, which replays stored probes by key: an attempt changes its workspace and samples anew, so it
/// is never replayed.
class EngineClient {
public:
  EngineClient(const Plan& plan, Store& store, runner::ArmPool& pool);

  /// Launches the arm if need be. The exchange is stored under a key that starts with `purpose`. Throws
  /// Unanswered.
  Turn ask(const std::string& arm, const Request& request, const std::string& purpose);

  /// `describe` tells what the arm was when it loaded its model, and `inspect` what its files are now. Each
  /// throws Unanswered.
  Facts describe(const std::string& arm);
  Facts inspect(const std::string& arm);

  /// The arm must be loaded.
  engine::Engine& engine(const std::string& arm) { return m_pool.server(arm); }
  /// Returns an empty span at the end of the current launch's log, or nothing for a server that assay did not
  /// launch.
  std::optional<LogSpan> end_of_log(const std::string& arm) const;
  const Environment& secrets() const { return m_pool.secrets(); }

private:
  Facts facts(const std::string& arm, Action action);

  Store& m_store;
  runner::ArmPool& m_pool;
  runner::ProbeExecutor m_executor;
  runner::ArmSession m_session;
};

} // namespace assay::features
