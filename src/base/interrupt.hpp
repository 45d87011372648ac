#pragma once

#include "base/time.hpp"

namespace assay {

/// Thrown when the user asks assay to stop. It is not an Error, so handlers of Error do not catch it.
struct Interrupted {};

/// Makes SIGINT, SIGTERM and SIGHUP set a flag instead of ending the process, and ignores SIGPIPE.
void catch_interrupts();

bool interrupted();

void throw_if_interrupted();

/// Sleeps for `duration`. Throws Interrupted if a signal arrives.
void pause_for(Seconds duration);

} // namespace assay
