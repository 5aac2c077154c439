#include "bench/calls/caller.h"

__attribute__((disable_tail_calls)) void call_in_frame(void (*body)(void *), void *argument) {
  body(argument);
}
