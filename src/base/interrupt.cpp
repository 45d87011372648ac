#include "base/interrupt.hpp"

#include <algorithm>
#include <csignal>
#include <thread>

namespace assay {

namespace {

volatile std::sig_atomic_t signalled = 0;

} // namespace

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // If SIGHUP was already ignored, as under nohup, it must stay ignored.
    if (std::signal(signal, [](int) { signalled = 1; }) == SIG_IGN && signal == SIGHUP) {
      std::signal(signal, SIG_IGN);
    }
  }
  std::signal(SIGPIPE, SIG_IGN);
}

bool interrupted() {
  return signalled != 0;
}

void throw_if_interrupted() {
  if (interrupted()) {
    throw Interrupted();
  }
}

void pause_for(Seconds duration) {
  const Instant end = Clock::now() + duration;
  while (Clock::now() < end) {
    throw_if_interrupted();
    std::this_thread::sleep_for(std::min<Seconds>(end - Clock::now(), Seconds(0.05)));
  }
}

} // namespace assay
