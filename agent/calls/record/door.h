/* The one way to a thread's recorder, for all but the hooks' fast paths. Context: hooks. */
#pragma once

#include "agent/calls/record/shadow.h"
#include "agent/guard.h"

/* The host's code also runs on the agent's threads, if it has its own allocator or zlib. */
static inline bool xa_door_is_agents_own_call(void) {
  return !xa_this_recorder && xa_guard_is_held();
}

/* The thread's recorder, claimed and in step with the epoch; NULL if it has none, or if a signal
 * handler has interrupted one of its events. Either way the call can still be counted. */
static inline struct xa_recorder *xa_door_open(uintptr_t sp) {
  struct xa_recorder *self = xa_this_recorder ? xa_this_recorder : xa_recorder_obtain();
  if (!self || !xa_recorder_claim(self, sp)) return NULL;
  if (self->gate != XA_PEEK(xa_epoch)) xa_shadow_sync(self, sp);
  return self;
}

static inline void xa_door_close(struct xa_recorder *self) {
  if (self) xa_recorder_release(self);
}
