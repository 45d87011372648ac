#pragma once

#include "base/measures.hpp"

#include <sys/types.h>

#include <condition_variable>
#include <mutex>
#include <thread>

namespace assay::host {

/// A Subject says which processes a Sampler counts apart from the rest of the machine.
struct Subject {
  enum class Kind {
    elsewhere, ///< It is on another machine, so only assay's own share means anything.
    unseen,    ///< It is on this machine, but its processes are not known.
    nobody,
    tree,     ///< It is `root` and its descendants.
    children, ///< It is the children that this process starts and waits for meanwhile.
  };
  Kind kind = Kind::nobody;
  pid_t root = 0;
};

/// Watches the machine on a thread of its own, so that it never holds up the stamping of a reply.
/// docs/bench.md lists what it reads.
class Sampler {
public:
  explicit Sampler(Subject subject);
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler();

  Telemetry finish();

private:
  std::map<std::string, double> read_counters() const;
  std::vector<pid_t> members() const;
  void take_sample();
  void stop();

  Subject m_subject;
  std::vector<pid_t> m_tree;
  std::map<std::string, double> m_first_counters;
  Instant m_start = Clock::now();
  Telemetry m_telemetry;
  std::mutex m_mutex;
  std::condition_variable m_wake;
  bool m_stopping = false;
  std::thread m_thread;
};

/// Returns whether work that is neither the subject's nor assay's took enough of the machine to disturb a
/// timing.
bool was_disturbed(const Telemetry& telemetry);

} // namespace assay::host
