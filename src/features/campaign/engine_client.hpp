#pragma once

#include "runner/prober.hpp"
#include "store/attempt.hpp"
#include "store/store.hpp"

namespace assay::features {

/// One request, with what was seen of it at the socket.
struct Turn {
  Reply reply;
  http::Response response;
  std::string log; ///< Of an engine that died.
};

/// The way to a run's arms for what is not a check. Every exchange goes into the store.
class EngineClient {
public:
  EngineClient(const Plan& plan, Store& store, runner::ArmPool& pool);
  EngineClient(const EngineClient&) = delete;
  EngineClient& operator=(const EngineClient&) = delete;
  ~EngineClient() { m_pool.unload_all(); }

  /// Launches the arm if need be. `purpose` opens the key that it is stored under. Throws Unanswered.
  Turn ask(const std::string& arm, const Request& request, const std::string& purpose);

  /// What the arm was when it loaded its model, and what its files are now. Each throws Unanswered.
  Facts describe(const std::string& arm);
  Facts inspect(const std::string& arm);

  /// The arm must be loaded.
  engine::Engine& engine(const std::string& arm) { return m_pool.server(arm); }
  /// An empty span at the end of its launch's log; absent for a server that assay did not launch.
  std::optional<LogSpan> end_of_log(const std::string& arm) const;
  const Environment& secrets() const { return m_pool.secrets(); }

private:
  Facts facts(const std::string& arm, Action action);

  Store& m_store;
  runner::ArmPool& m_pool;
  runner::Prober m_prober;
};

} // namespace assay::features
