/* Hardware-gated defaults, for an engine to apply at the top of main. Link with -lassay_gate.
 *
 * `rules` is the text of a defaults file. `engine` and `family` may be NULL, and then only rules that name
 * none apply. Flags are left to `assay exec`: these functions deal in environment variables.
 *
 * Both return how many variables apply, or -1 if the rules cannot be read. Both write what applied and why,
 * or the error, into `message`, cut to `message_size` bytes; it may be NULL.
 */
#ifndef ASSAY_GATE_H
#define ASSAY_GATE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sets the variables for this machine. One that is already set, even to nothing, is left alone. Call it
 * before any thread is started. */
int assay_gate_apply(const char* rules, const char* engine, const char* family, char* message,
                     size_t message_size);

struct assay_gate_hardware {
  const char* os;           /* "linux" or "macos" */
  const char* architecture; /* "x86_64" or "arm64" */
  const char* cpu;          /* such as "Apple M4 Max" */
  int cores;
  const char* gpu; /* a discrete one, such as "NVIDIA H200", or NULL */
};

/* Decides without changing the environment, and reads nothing but its arguments. `environment` has the form
 * of `environ`, or is NULL. `set` is called for each variable that applies. */
int assay_gate_decide(const char* rules, const struct assay_gate_hardware* hardware, const char* engine,
                      const char* family, const char* const* environment,
                      void (*set)(const char* name, const char* value, void* context), void* context,
                      char* message, size_t message_size);

#ifdef __cplusplus
}
#endif

#endif
