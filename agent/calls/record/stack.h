/* The steps that events (shadow.c) and upkeep (sync.c) take on a thread's open calls.
 * Context: as for shadow.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "agent/calls/record/shadow.h"

static inline struct xa_call *xa_stack_top(const struct xa_recorder *self) {
  return XA_PEEK(self->top);
}

/* Field by field: the compiler may turn an assignment into a call of memcpy. */
static inline void xa_call_copy(struct xa_call *to, const struct xa_call *from) {
  to->sp = from->sp;
  to->witness = from->witness;
  to->start = from->start;
  to->node = from->node;
  to->function = from->function;
  to->flags = from->flags;
}

/* Forgets the innermost call, whose end was not seen. */
void xa_stack_drop_top(struct xa_recorder *self);

/* Whether other frames have taken the call's place, as an event at `sp` finds the stack. */
bool xa_stack_is_replaced(const struct xa_recorder *self, struct xa_call *call, uintptr_t sp);

/* Forgets the calls that an event at `sp` shows to be over, or out of our sight. One at the very
 * same place is left for the caller to judge. */
void xa_stack_drop_calls_over(struct xa_recorder *self, uintptr_t sp);

/* Before a call adds a stack to the tree: forgets the callers that a dearer look shows to be over.
 */
void xa_stack_check_new_caller(struct xa_recorder *self, uint32_t function, uintptr_t sp);

/* Tells all threads that a fiber's call at `sp` has ended on one that did not have it open. */
void xa_stack_note_departure(uintptr_t sp);

/* Finds the call's node under its caller's. False if it has to share that one. */
bool xa_stack_place(struct xa_recorder *self, struct xa_call *call);

/* Whether one more call may be opened. */
bool xa_stack_make_room(struct xa_recorder *self);

/* Completes an xa_stack_make_room() that a signal handler left by longjmp, if there was one. */
void xa_stack_finish_growing(struct xa_recorder *self);
