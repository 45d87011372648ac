#pragma once

#include "base/time.hpp"

namespace assay {

/// The user asked assay to stop. Not an Error, so that it unwinds through every handler of those.
struct Interrupted {};

/// From now on SIGINT, SIGTERM and SIGHUP are noted instead of ending the process, and SIGPIPE is ignored.
void catch_interrupts();

bool interrupted();

void throw_if_interrupted();

/// Sleeps. Throws Interrupted.
void pause_for(Seconds duration);

} // namespace assay
