/* Where a thread's own stack and its signal stack lie. Context: outside hooks. */
#pragma once

#include <stdbool.h>

#include "agent/calls/record/recorder.h"

/* Finds the calling thread's. False if its stack had to be guessed, as pthread_create's wrapper did
 * not start it. */
bool xa_bounds_find(struct xa_recorder *self);

void xa_bounds_copy(struct xa_recorder *self, const struct xa_recorder *from);
