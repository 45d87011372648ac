#pragma once

#include "engines/engine.hpp"

namespace assay::engine {

/// A Program is a generator or a benchmark: an arm whose command is run once for each request.
class Program : public Engine {
public:
  /// With `as_copy` it runs a byte-identical copy of its executable, unless that is a link.
  Program(ArmState& state, fs::path log, bool as_copy);

  void await_ready(Instant deadline) override;
  std::vector<Reply> send(const std::vector<Request>& requests, Instant deadline,
                          std::vector<Exchange>& exchanges) override;

  host::Subject subject() const override { return {host::Subject::Kind::children}; }

private:
  Reply run(const Request& request, Instant deadline, std::vector<Exchange>& exchanges);
  std::optional<ArmSpec> command_for(const Request& request) const;

  ArmState& m_state;
  fs::path m_log;
  bool m_as_copy;
  TemporaryFolder m_scratch;
  fs::path m_executable;
};

} // namespace assay::engine
