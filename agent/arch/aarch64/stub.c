/* The code between a sled and a trampoline. A stub is a structure of instructions and data. For a
 * far sled the frame is pushed and popped by the sled's body, and the stub returns there. */
#include <stddef.h>

#include "agent/arch/aarch64/code.h"

typedef void trampoline(void);
trampoline xa_trampoline_enter, xa_trampoline_exit;
trampoline xa_trampoline_custom_event, xa_trampoline_typed_event;

struct hook_stub {
  uint32_t push; /* Far: the gate. */
  uint32_t load, call;
  uint32_t pop, resume; /* Far: ldr x30, far_return; ret. */
  xa_event event;
  uintptr_t host_pc; /* What unwinders are told. */
  trampoline *target;
  uintptr_t far_return;
};

/* It adds by an exclusive pair, which a signal in between makes fail: the return from an exception
 * clears the monitor. A plain load and store would lose the handler's own calls. */
struct count_stub {
  uint32_t push;
  uint32_t thread_pointer, load_offset, load_pages, load_page, check_page, find_counter;
  uint32_t save, load, add, store, retry, restore;
  uint32_t pop, resume; /* Far: a branch to the hook stub's. */
  uint32_t to_hook;
  intptr_t pages_offset;
};

enum { SAVED_X17 = 16 };

#define BETWEEN(stub, from, to) \
  ((intptr_t)offsetof(struct stub, to) - (intptr_t)offsetof(struct stub, from))
#define IN_HOOK_STUB(site, field) ((site)->hook_stub + offsetof(struct hook_stub, field))
#define IN_COUNT_STUB(site, field) ((site)->count_stub + offsetof(struct count_stub, field))

_Static_assert(sizeof(struct hook_stub) == XA_ARCH_HOOK_STUB_SIZE &&
                   sizeof(struct count_stub) == XA_ARCH_COUNT_STUB_SIZE,
               "cpu.h is out of step");
_Static_assert(BETWEEN(hook_stub, pop, event) == EVENT_AFTER_RETURN &&
                   BETWEEN(hook_stub, pop, host_pc) == HOST_PC_AFTER_RETURN,
               "trampoline.S is out of step");

static trampoline *const trampolines[] = {
    [XA_SLED_ENTRY] = xa_trampoline_enter,
    [XA_SLED_EXIT] = xa_trampoline_exit,
    [XA_SLED_TAIL] = xa_trampoline_exit,
    [XA_SLED_ENTRY_WITH_ARGUMENT] = xa_trampoline_enter,
    [XA_SLED_CUSTOM_EVENT] = xa_trampoline_custom_event,
    [XA_SLED_TYPED_EVENT] = xa_trampoline_typed_event,
};

static uint32_t word_after(const struct xa_sled_site *site) {
  return *(const uint32_t *)(site->address + XA_ARCH_SLED_SIZE);
}

/* Up to clang 20 a tail call's sled is listed as an exit. */
static enum xa_sled_kind true_kind(const struct xa_sled_site *site) {
  if (site->kind != XA_SLED_EXIT) return site->kind;
  bool is_br = (word_after(site) & 0xfefff000) == 0xd61f0000;
  return is_b(word_after(site)) || is_br ? XA_SLED_TAIL : XA_SLED_EXIT;
}

/* After the epilogue the stack is as it was at the entry, and clang 14's tables say so only there.
 * Before retaa or retab, though, x30 is still signed. */
static uintptr_t host_pc_of(const struct xa_sled_site *site) {
  if (site->kind >= XA_SLED_CUSTOM_EVENT || !site->entry) return site->address;
  bool is_signed = (word_after(site) & 0xfffffbff) == 0xd65f0bff;
  return is_signed ? site->address : site->entry;
}

void xa_arch_write_hook_stub(const struct xa_sled_site *site) {
  uintptr_t resume = site->kind >= XA_SLED_CUSTOM_EVENT ? event_call(site) + XA_WORD
                                                        : site->address + XA_ARCH_SLED_SIZE;
  struct hook_stub stub = {
      .push = PUSH_STUB_FRAME,
      .load = load_literal(X16, BETWEEN(hook_stub, load, target)),
      .call = BLR_X16,
      .pop = POP_STUB_FRAME,
      .resume = xa_isa_branch(IN_HOOK_STUB(site, resume), resume),
      .event = XA_EVENT(site->function, true_kind(site)),
      .host_pc = host_pc_of(site),
      .target = trampolines[site->kind],
  };
  if (!xa_is_near(site)) {
    stub.push = xa_isa_branch(0, XA_WORD);
    stub.pop = load_literal(X30, BETWEEN(hook_stub, pop, far_return));
    stub.resume = RET;
    stub.far_return = site->address + FAR_RETURN;
  }
  xa_write_code(site->hook_stub, &stub, sizeof stub);
}

void xa_arch_write_count_stub(const struct xa_sled_site *site, uint32_t counter) {
  uint32_t page = counter / XA_COUNTERS_PER_PAGE;
  uint32_t offset = counter % XA_COUNTERS_PER_PAGE * sizeof(xa_counter);
  struct count_stub stub = {
      .push = PUSH_STUB_FRAME,
      .thread_pointer = 0xd53bd050, /* mrs x16, tpidr_el0 */
      .load_offset = load_literal(X30, BETWEEN(count_stub, load_offset, pages_offset)),
      .load_pages = 0xf87e6a10,             /* ldr x16, [x16, x30] */
      .load_page = 0xf9400210 | page << 10, /* ldr x16, [x16, #8 * page] */
      .check_page = 0xb4000010 | distance_19(BETWEEN(count_stub, check_page, to_hook)), /* cbz */
      .find_counter = 0x91000210 | offset << 10, /* add x16, x16, #offset */
      .save = 0xf81f0ff1,                        /* str x17, [sp, #-16]! */
      .load = 0xc85f7e11,                        /* ldxr x17, [x16] */
      .add = 0x91000631,                         /* add x17, x17, #1 */
      .store = 0xc81e7e11,                       /* stxr w30, x17, [x16] */
      .retry = 0x3500001e | distance_19(BETWEEN(count_stub, retry, load)), /* cbnz w30 */
      .restore = 0xf84107f1,                                               /* ldr x17, [sp], #16 */
      .pop = POP_STUB_FRAME,
      .resume = xa_isa_branch(IN_COUNT_STUB(site, resume), site->address + XA_ARCH_SLED_SIZE),
      .to_hook = xa_isa_branch(IN_COUNT_STUB(site, to_hook), IN_HOOK_STUB(site, load)),
      .pages_offset = xa_thread_local_offset((const void *)&xa_counter_pages),
  };
  if (!xa_is_near(site)) {
    stub.push = NOP;
    stub.pop = stub.resume = xa_isa_branch(IN_COUNT_STUB(site, pop), IN_HOOK_STUB(site, pop));
  }
  xa_write_code(site->count_stub, &stub, sizeof stub);
}

/* `last` is the instruction at which a near stub has popped its frame. */
static void unwind(const struct hook_stub *hook, uintptr_t first, uintptr_t last,
                   struct xa_stub_frame *frame) {
  bool is_far = hook->resume == RET;
  if (is_far || (frame->pc != first && frame->pc != last)) {
    frame->link = *(const uintptr_t *)(frame->sp + STUB_FRAME_X30);
    frame->sp += STUB_FRAME;
  }
  if (hook->target == xa_trampoline_custom_event) frame->sp += CUSTOM_EVENT_PUSHED;
  if (hook->target == xa_trampoline_typed_event) frame->sp += TYPED_EVENT_PUSHED;
  frame->pc = hook->host_pc;
}

void xa_arch_unwind_hook_stub(uintptr_t stub, struct xa_stub_frame *frame) {
  const struct hook_stub *hook = (const struct hook_stub *)stub;
  unwind(hook, stub, (uintptr_t)&hook->resume, frame);
}

void xa_arch_unwind_count_stub(uintptr_t stub, struct xa_stub_frame *frame) {
  const struct count_stub *count = (const struct count_stub *)stub;
  const uint32_t *at = (const uint32_t *)frame->pc;
  if (at > &count->save && at <= &count->restore) frame->sp += SAVED_X17;
  uintptr_t hook = target_of_b(&count->to_hook) - offsetof(struct hook_stub, load);
  unwind((const struct hook_stub *)hook, stub, (uintptr_t)&count->resume, frame);
}
