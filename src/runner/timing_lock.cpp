#include "runner/timing_lock.hpp"

#include "base/interrupt.hpp"
#include "system/sampler.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <iostream>

namespace assay::runner {

namespace {

/// The path is the same for every user, whatever their TMPDIR.
constexpr const char* k_lock_file = "/tmp/assay-timing.lock";
constexpr Seconds k_look{0.4};

struct OutOfTime {};

void make_lock_file() {
  if (const int file = open(k_lock_file, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444); file >= 0) {
    fchmod(file, 0444);
    close(file);
  }
}

} // namespace

bool TimingLock::acquire(Instant deadline) {
  bool told = false;
  const auto tell = [&](const char* what) { std::cerr << (std::exchange(told, true) ? "" : what); };
  try {
    if (!m_lock) {
      make_lock_file();
      m_lock.emplace(k_lock_file, [&] {
        tell("assay: waiting for another assay to finish timing on this machine\n");
        if (Clock::now() > deadline) {
          throw OutOfTime();
        }
      });
    }
  } catch (const OutOfTime&) {
    return false;
  }
  // Under a budget, waiting may take a tenth of what is left.
  const Instant start = Clock::now();
  const Instant end = start + std::min(m_patience, (deadline - start) / 10);
  for (told = false; !m_is_settled && Clock::now() + k_look < end;) {
    host::Sampler sampler({});
    pause_for(k_look);
    if (m_is_settled = !host::was_disturbed(sampler.finish()); !m_is_settled) {
      tell("assay: waiting for the machine to be idle\n");
    }
  }
  m_patience -= m_is_settled ? Seconds() : Seconds(Clock::now() - start);
  m_gave_up = m_gave_up || !std::exchange(m_is_settled, true);
  return true;
}

} // namespace assay::runner
