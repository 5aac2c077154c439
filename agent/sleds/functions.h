/* The host's instrumented functions, by id. Ids start at 1, and a record lasts for ever, so that
 * the calls of an unloaded library keep their names. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "agent/arch/hooks.h"
#include "agent/modules/modules.h"
#include "base/relaxed.h"

#define XA_FUNCTION_BITS 20
#define XA_MAX_FUNCTIONS (1U << XA_FUNCTION_BITS)
#define XA_FUNCTIONS_PER_PAGE 256

#define XA_NO_COUNTER UINT16_MAX
#define XA_NO_SLOT UINT8_MAX

enum xa_state { XA_OFF, XA_TIMED, XA_COUNTED };

/* Who decides a function's state. */
enum xa_rule {
  XA_RULE_GOVERNED,
  XA_RULE_TIMED,
  XA_RULE_IGNORED,
  XA_RULE_COUNTED, /* It has exit sleds but no entry. */
  XA_RULE_ABSENT,  /* It has no sled that could record a call. */
};

struct xa_host_function {
  /* Fixed before any hook can fire. */
  xa_frame frame;
  struct xa_object *object; /* NULL if it calls GCC's hooks instead of having sleds. */
  uint8_t rule;
  bool always_instrument;
  bool counts_at_exit;   /* Its entry sled may fire many times a call. */
  bool may_leave_unseen; /* It counts at its exits, and could be left by a throw or longjmp. */
  uint32_t endless_size; /* If it never returns, the bytes from `start` that may be its code. */

  /* Written under the sleds' lock, read by hooks. */
  _Atomic uintptr_t start; /* Where it was last loaded, if it has sleds. */
  _Atomic uint8_t state;
  _Atomic bool is_user_patched; /* Through Clang's XRay API. */
  _Atomic uint16_t counter;     /* Its number in xa_counter_pages, once it has been counted. */
  _Atomic uint32_t untimed_at;  /* The epoch from which its exits last went unseen. */

  /* Written by hooks, which then call xa_function_touch(). */
  _Atomic bool has_looped;
  _Atomic uint32_t sampled_events;
  xa_counter stray_calls; /* Those that had no place in a thread's own tables. */

  /* Under the sleds' lock. */
  uint8_t wanted_state;
  uint8_t inline_slot;
  bool is_pending;
  uint16_t count_stub;
  uint32_t next_pending;
  uint32_t first_sled, sled_count;
  uint32_t watch; /* The governor's. */

  _Atomic uint64_t counted_calls; /* Since the governor last took them. */
};

extern XA_HIDDEN _Atomic(struct xa_host_function *)
    xa_function_pages[XA_MAX_FUNCTIONS / XA_FUNCTIONS_PER_PAGE];

/* Whether a function is anything but plainly timed. Apart, so that hooks need not load records. */
extern XA_HIDDEN _Atomic bool xa_function_detours[XA_MAX_FUNCTIONS];

/* Never 0. When it moves on, each thread checks its open calls at its next event. */
extern XA_HIDDEN _Atomic uint32_t xa_epoch;

/* Context, from here on: any. No lock, no malloc. */

/* Whoever holds an id got it after its page was published. */
static inline struct xa_host_function *xa_function(uint32_t id) {
  return &XA_PEEK(xa_function_pages[id / XA_FUNCTIONS_PER_PAGE])[id % XA_FUNCTIONS_PER_PAGE];
}

static inline enum xa_state xa_function_state(const struct xa_host_function *function) {
  /* Acquire: the record was filled in before its state was published. */
  return atomic_load_explicit(&function->state, memory_order_acquire);
}

/* One more than the number of its last sled. */
static inline size_t xa_function_sleds_end(const struct xa_host_function *function) {
  return function->first_sled + function->sled_count;
}

/* Adds `count` functions that are off, and returns the first id; 0 if there is no room. */
uint32_t xa_functions_add(uint32_t count);

/* One more than the highest id. */
uint32_t xa_functions_end(void);

void xa_epoch_advance(void);

/* Advances the epoch, and makes each thread forget the calls of this function that it has open. */
void xa_function_orphan_calls(uint32_t id);

/* Says that a function has news, so that readers need not look through all functions for it. */
enum xa_news { XA_NEWS_SAMPLED_EVENTS, XA_NEWS_STRAY_CALLS, XA_NEWS_KINDS };
void xa_function_touch(uint32_t id, enum xa_news news);

/* Visits each function touched since the last visit, and some of its neighbours. */
void xa_functions_visit_touched(enum xa_news news, void (*visit)(uint32_t id, void *context),
                                void *context);
