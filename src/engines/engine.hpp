#pragma once

#include "config/secrets.hpp"
#include "engines/dialect.hpp"
#include "engines/log.hpp"
#include "engines/pace.hpp"
#include "system/sampler.hpp"

namespace assay::engine {

/// What outlasts one launch of an arm.
struct ArmState {
  RevealedArm arm;
  fs::path directory;
  Pace pace;
  const Dialect* dialect = nullptr;
  std::optional<Facts> facts;
  ArmLog log;
};

/// An arm that is ready to be asked: a server, or a program that is run once a request. Destroying it ends
/// whatever it started.
class Engine {
public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  /// Waits until it has loaded its model and answered once. Throws Unanswered if it does not by `deadline`.
  virtual void await_ready(Instant deadline) = 0;

  /// Sends the requests at once, and appends their bytes to `exchanges`. What is open at `deadline` is hung.
  virtual std::vector<Reply> send(const std::vector<Request>& requests, Instant deadline,
                                  std::vector<Exchange>& exchanges) = 0;

  /// Where it listens; empty for a program.
  virtual std::string url() const { return {}; }

  /// Whether `other` is the same running server with the same model, though its URL may differ.
  virtual bool is_same_as(Engine& /*other*/) { return false; }

  /// False once it has crashed or hung.
  virtual bool healthy() { return true; }

  /// Stops or continues all its processes, so that threads which spin when idle leave the others alone.
  virtual void freeze(bool /*frozen*/) {}

  /// Notes if an attached server is working on another client's request just now.
  virtual void glance() {}

  /// Its processes, for telemetry.
  virtual host::Subject subject() const = 0;

  /// The memory that its processes hold, mapped weights included.
  virtual std::int64_t resident_bytes() const { return 0; }
};

} // namespace assay::engine
