#pragma once

#include "base/time.hpp"

#include <vector>

namespace assay::host {

/// Waits for many sockets at a cost that does not grow with their number. linux/host.cpp and macos/host.cpp
/// each define it.
class Poller {
public:
  Poller();
  Poller(const Poller&) = delete;
  Poller& operator=(const Poller&) = delete;
  ~Poller();

  /// Watches the socket for room to write, or else for bytes to read, until it is closed or watched anew.
  void watch(int socket, bool writing, void* owner) const;

  /// Returns the owners of the ready sockets, in a list that is valid until the next call. A signal ends the
  /// wait early.
  const std::vector<void*>& wait(Seconds timeout);

private:
  int m_queue;
  std::vector<void*> m_ready;
};

} // namespace assay::host
