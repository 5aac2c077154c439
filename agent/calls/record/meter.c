#include "agent/calls/record/meter.h"

#include "agent/calls/record/outside.h"

_Atomic uint32_t xa_meter_period;
_Atomic int32_t xa_meter_allowance;

/* From 1 to `most`. Gaps vary, or they would fall in step with the host's loops. */
static int32_t draw(struct xa_recorder *self, uint32_t most) {
  self->random ^= self->random << 13;
  self->random ^= self->random >> 17;
  self->random ^= self->random << 5;
  return (int32_t)((uint64_t)self->random * most >> 32) + 1;
}

void xa_meter_note(struct xa_recorder *self, uint32_t function) {
  uint32_t period = XA_PEEK(xa_meter_period);
  if (period == 0) {
    self->events_to_sample = INT32_MAX;
    return;
  }
  /* A thread starts part of the way through a gap, so that short threads are not overlooked. */
  if (self->events_to_sample == 0) self->events_to_sample = draw(self, period);
  if (--self->events_to_sample > 0) return;
  self->events_to_sample = draw(self, 2 * period - 1);

  if (xa_function(function)->rule != XA_RULE_GOVERNED) return;
  XA_ADD(xa_function(function)->sampled_events, period);
  xa_function_touch(function, XA_NEWS_SAMPLED_EVENTS);
  if (XA_PEEK(xa_meter_allowance) <= 0) return;
  int32_t before = XA_ADD(xa_meter_allowance, -(int32_t)period);
  if (before > 0 && before <= (int32_t)period) xa_outside_wake_governor();
}
