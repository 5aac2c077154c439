/* Latencies and slow calls. Context: as for shadow.h. */
#pragma once

#include <stdint.h>

#include "agent/calls/record/recorder.h"

/* Records that `call` has returned after `ticks`. Its caller must still lie below it. */
void xa_durations_add(struct xa_recorder *self, const struct xa_call *call, uint64_t ticks);
