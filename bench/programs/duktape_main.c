/* Runs workload.js in the Duktape interpreter, and prints its checksum.
 *
 *   duktape ROUNDS     (a round takes some 3 ms) */
#include <stdio.h>
#include <stdlib.h>

#include "bench/programs/duktape.h"

/* Missing from the builds without the agent. */
int xray_agent_flush(void) __attribute__((weak));

static const char workload[] = {
#include "bench/programs/workload.inc"
};

int main(int argc, char **argv) {
  duk_context *context = duk_create_heap_default();
  if (!context) return 1;
  duk_eval_lstring(context, workload, sizeof workload);
  duk_push_number(context, argc > 1 ? strtod(argv[1], NULL) : 1);
  duk_call(context, 1);
  printf("checksum %s\n", duk_to_string(context, -1));
  duk_destroy_heap(context);
  if (xray_agent_flush) xray_agent_flush(); /* Under QEMU, the 2 s that exit waits are too few. */
  return 0;
}
