/* The code between a sled and a trampoline. A stub is a structure of instructions and data.
 *
 * An exit sled comes before its return, which may be conditional and may pop the frame. The stub
 * goes straight back if the condition fails. Otherwise it does the popping itself, and returns in
 * the function's place. So every hook finds the stack, and lr, as they were at the entry. */
#include <stddef.h>

#include "agent/arch/arm/code.h"

typedef void trampoline(void);
trampoline xa_trampoline_enter, xa_trampoline_exit;

#define POP 0xe8bd0000U
#define PUSH_R12_LR 0xe92d5000U
#define POP_LR_ALONE 0xe49de004U
#define BLX_R12 0xe12fff3cU

struct hook_stub {
  uint32_t test; /* In an entry's stub, the gate. */
  uint32_t pop_frame;
  uint32_t push, load, call, pop, resume;
  xa_event event;
  uintptr_t host_pc; /* What unwinders are told: where the function is yet to make its frame. */
  uintptr_t sled_end;
  trampoline *target;
};

/* It adds by an exclusive pair, which a signal in between makes fail: the kernel clears the monitor
 * on its way back. A plain load and store would lose the handler's own calls. */
struct count_stub {
  uint32_t push, save_flags;
  uint32_t thread_pointer, load_offset, load_pages, load_page, test_page, check_page, find_counter;
  uint32_t load, add, store, test_store, retry;
  uint32_t restore_flags, pop, resume;
  uint32_t restore_flags_for_hook, pop_for_hook, to_hook;
  intptr_t pages_offset;
  uintptr_t sled_end;
};

enum { COUNT_FRAME = 4 * XA_WORD };

#define BETWEEN(stub, from, to) \
  ((intptr_t)offsetof(struct stub, to) - (intptr_t)offsetof(struct stub, from))
#define BRANCH_IF(condition, stub, from, to) \
  with_condition(xa_isa_branch(offsetof(struct stub, from), offsetof(struct stub, to)), condition)

_Static_assert(sizeof(struct hook_stub) == XA_ARCH_HOOK_STUB_SIZE &&
                   sizeof(struct count_stub) == XA_ARCH_COUNT_STUB_SIZE,
               "cpu.h is out of step");
_Static_assert(offsetof(struct hook_stub, push) == STUB_ENTRY, "code.h is out of step");
_Static_assert(BETWEEN(hook_stub, pop, event) == EVENT_AFTER_RETURN &&
                   BETWEEN(hook_stub, pop, host_pc) == HOST_PC_AFTER_RETURN,
               "trampoline.S is out of step");

/* The instruction at `from` that goes on after the sled, whose end is also in a literal. */
static uint32_t resume(const struct xa_sled_site *site, uintptr_t from, intptr_t to_literal) {
  return xa_is_near(site) ? xa_isa_branch(from, site->address + XA_ARCH_SLED_SIZE)
                          : load_literal(PC, to_literal);
}

static void make_exit(struct hook_stub *stub, const struct xa_sled_site *site) {
  struct departure departure = xa_departure_after(site->address);
  stub->target = xa_trampoline_exit;
  stub->event = XA_EVENT(site->function, departure.is_tail_call ? XA_SLED_TAIL : XA_SLED_EXIT);
  stub->test = departure.condition == ALWAYS
                   ? NOP
                   : BRANCH_IF(departure.condition ^ NEGATED, hook_stub, test, resume);
  if (!departure.popped) return;
  stub->pop_frame = departure.popped == 1U << LR ? POP_LR_ALONE : POP | departure.popped;
  stub->pop = POP | 1U << R12 | 1U << PC; /* Like the function's own, it may return to Thumb. */
}

void xa_arch_write_hook_stub(const struct xa_sled_site *site) {
  struct hook_stub stub = {
      .test = BRANCH_IF(ALWAYS, hook_stub, test, push),
      .pop_frame = NOP,
      .push = PUSH_R12_LR,
      .load = load_literal(R12, BETWEEN(hook_stub, load, target)),
      .call = BLX_R12,
      .pop = POP | 1U << R12 | 1U << LR,
      .resume = resume(site, site->hook_stub + offsetof(struct hook_stub, resume),
                       BETWEEN(hook_stub, resume, sled_end)),
      .event = XA_EVENT(site->function, site->kind),
      .host_pc = (site->entry ? site->entry : site->address) + XA_ARCH_SLED_SIZE,
      .sled_end = site->address + XA_ARCH_SLED_SIZE,
      .target = xa_trampoline_enter,
  };
  if (!xa_is_entry(site)) make_exit(&stub, site);
  xa_write_code(site->hook_stub, &stub, sizeof stub);
}

void xa_arch_write_count_stub(const struct xa_sled_site *site, uint32_t counter) {
  const uint32_t r0_to_r3 = 0xf, flags_from_r3 = 0xe128f003; /* msr APSR_nzcvq, r3 */
  uint32_t page = counter / XA_COUNTERS_PER_PAGE, index = counter % XA_COUNTERS_PER_PAGE;
  struct count_stub stub = {
      .push = 0xe92d0000 | r0_to_r3,
      .save_flags = 0xe10f3000,     /* mrs r3, apsr */
      .thread_pointer = 0xee1d0f70, /* mrc p15, 0, r0, c13, c0, 3 */
      .load_offset = load_literal(R1, BETWEEN(count_stub, load_offset, pages_offset)),
      .load_pages = 0xe7900001,                 /* ldr r0, [r0, r1] */
      .load_page = 0xe5900000 | page * XA_WORD, /* ldr r0, [r0, #4 * page] */
      .test_page = 0xe3500000,                  /* cmp r0, #0 */
      .check_page = BRANCH_IF(IF_EQUAL, count_stub, check_page, restore_flags_for_hook),
      .find_counter = 0xe2800f00 | index, /* add r0, r0, #4 * index */
      .load = 0xe1901f9f,                 /* ldrex r1, [r0] */
      .add = 0xe2811001,                  /* add r1, r1, #1 */
      .store = 0xe1802f91,                /* strex r2, r1, [r0] */
      .test_store = 0xe3520000,           /* cmp r2, #0 */
      .retry = BRANCH_IF(IF_NOT_EQUAL, count_stub, retry, load),
      .restore_flags = flags_from_r3,
      .pop = POP | r0_to_r3,
      .resume = resume(site, site->count_stub + offsetof(struct count_stub, resume),
                       BETWEEN(count_stub, resume, sled_end)),
      .restore_flags_for_hook = flags_from_r3,
      .pop_for_hook = POP | r0_to_r3,
      .to_hook = xa_isa_branch(site->count_stub + offsetof(struct count_stub, to_hook),
                               site->hook_stub + STUB_ENTRY),
      .pages_offset = xa_thread_local_offset((const void *)&xa_counter_pages),
      .sled_end = site->address + XA_ARCH_SLED_SIZE,
  };
  xa_write_code(site->count_stub, &stub, sizeof stub);
}
_Static_assert(XA_COUNTERS_PER_PAGE <= 256, "an index must fit the immediate of find_counter");

void xa_arch_unwind_hook_stub(uintptr_t stub, struct xa_stub_frame *frame) {
  const struct hook_stub *hook = (const struct hook_stub *)stub;
  const uint32_t *at = (const uint32_t *)frame->pc;
  if (at > &hook->push && at <= &hook->pop) {
    frame->link = *(const uintptr_t *)(frame->sp + STUB_FRAME_LR);
    frame->sp += STUB_FRAME;
  }
  frame->pc = at >= &hook->push && at <= &hook->pop ? hook->host_pc : hook->sled_end;
}

void xa_arch_unwind_count_stub(uintptr_t stub, struct xa_stub_frame *frame) {
  const struct count_stub *count = (const struct count_stub *)stub;
  const uint32_t *at = (const uint32_t *)frame->pc;
  if (at != &count->push && at != &count->resume && at != &count->to_hook) frame->sp += COUNT_FRAME;
  frame->pc = count->sled_end;
}
