#pragma once

#include "config/secrets.hpp"
#include "engines/common/rate_estimator.hpp"
#include "engines/kind.hpp"
#include "engines/process/log.hpp"
#include "system/sampler.hpp"

namespace assay::engine {

/// This state is kept from one launch of an arm to the next.
struct ArmState {
  RevealedArm arm;
  fs::path directory;
  RateEstimator rates;
  const EngineKind* kind = nullptr;
  std::optional<Facts> facts;
  ArmLog log;
};

/// An Engine takes an arm's requests. It is a server, or a program that is run once for each request.
/// Destroying it ends whatever it started.
class Engine {
public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  /// Waits until it has loaded its model and answered once. Throws Unanswered if it does not by `deadline`.
  virtual void await_ready(Instant deadline) = 0;

  /// Sends the requests at once, and appends their bytes to `exchanges`. A request that is unanswered at
  /// `deadline` counts as hung.
  virtual std::vector<Reply> send(const std::vector<Request>& requests, Instant deadline,
                                  std::vector<Exchange>& exchanges) = 0;

  /// Returns where it listens, which is empty for a program.
  virtual std::string url() const { return {}; }

  /// Returns whether `other` is the same running server with the same model, though its URL may differ.
  virtual bool is_same_as(Engine& /*other*/) { return false; }

  /// Returns false once it has crashed or hung.
  virtual bool healthy() { return true; }

  /// Stops or continues all its processes, so that threads which spin when idle leave the others alone.
  virtual void freeze(bool /*frozen*/) {}

  /// Notes if an attached server is working on another client's request just now.
  virtual void check_for_other_client() {}

  /// Returns which processes telemetry should count as the engine's.
  virtual host::Subject subject() const = 0;

  /// Returns the memory that its processes hold, mapped weights included.
  virtual std::int64_t resident_bytes() const { return 0; }
};

} // namespace assay::engine
