/* The code between a sled and a trampoline. */
#include <stddef.h>

#include "agent/arch/arch.h"
#include "agent/arch/x86_64/code.h"
#include "agent/arch/x86_64/layout.h"

/* In trampoline.S. */
void xa_trampoline_enter(void);
void xa_trampoline_tail(void);
void xa_trampoline_exit(void);
void xa_trampoline_custom_event(void);
void xa_trampoline_typed_event(void);

/* The header is this table, as the agent itself may lie beyond a jump's reach. */
static void (*const trampolines[])(void) = {
    [XA_SLED_ENTRY] = xa_trampoline_enter,
    [XA_SLED_EXIT] = xa_trampoline_exit,
    [XA_SLED_TAIL] = xa_trampoline_tail,
    [XA_SLED_ENTRY_WITH_ARGUMENT] = xa_trampoline_enter,
    [XA_SLED_CUSTOM_EVENT] = xa_trampoline_custom_event,
    [XA_SLED_TYPED_EVENT] = xa_trampoline_typed_event,
};
_Static_assert(sizeof trampolines <= XA_ARCH_AREA_HEADER_SIZE, "the header is too small");

#define PUSH_32 "\x68"
#define CALL_THROUGH "\xff\x15" /* call [rip + distance] */
#define JMP_THROUGH "\xff\x25"  /* jmp [rip + distance] */
#define PUSH_RAX "\x50"
#define POP_RAX "\x58"

/* Offsets in a hook stub that returns to its sled, not counting a leading condition. */
enum { HOOK_PUSH = 5, HOOK_CALL = 10, HOOK_JMP = 16, CONDITION_SIZE = 2 };
_Static_assert(RESUME_AFTER_RETURN == JMP_SIZE, "trampoline.S is out of step");

/* Offsets in a count stub. */
enum { COUNT_POP = 29, COUNT_MISSING = 35 };

void xa_arch_write_area_header(uintptr_t area) {
  memcpy((void *)area, (const void *)trampolines, sizeof trampolines);
}

static void put_trampoline(struct cursor *out, const struct xa_sled_site *site) {
  put_target(out, site->area + site->kind * sizeof trampolines[0]);
}

static void put_event(struct cursor *out, const struct xa_sled_site *site) {
  PUT(out, PUSH_32);
  put_32(out, XA_EVENT(site->function, site->kind));
}

/* Up to clang 18 the sled of a conditional tail call comes before the test's jump, and so runs
 * when no call is made. Then the stub goes straight back. */
static void put_condition(struct cursor *out, const uint8_t *next) {
  if (!is_short_jcc(next) && !is_near_jcc(next)) return;
  uint8_t condition = next[is_near_jcc(next)] & CONDITION_BITS;
  put_8(out, OP_JCC_SHORT | (condition ^ 1));
  put_8(out, HOOK_JMP);
}

static void put_call_and_return(struct cursor *out, const struct xa_sled_site *site) {
  uintptr_t resume = site->address + SLED_SIZE;
  if (site->kind == XA_SLED_TAIL) put_condition(out, (const uint8_t *)resume);
  PUT(out, STEP_OVER_RED_ZONE);
  put_event(out, site);
  PUT(out, CALL_THROUGH); /* Its `ret` also drops the event and steps back. */
  put_trampoline(out, site);
  put_jmp(out, resume);
  put_64(out, resume);
}

void xa_arch_write_hook_stub(const struct xa_sled_site *site) {
  struct cursor out = cursor_at(site->hook_stub);
  switch (site->kind) {
    case XA_SLED_ENTRY:
    case XA_SLED_ENTRY_WITH_ARGUMENT:
    case XA_SLED_TAIL:
      put_call_and_return(&out, site);
      return;
    case XA_SLED_EXIT: /* The sled was the function's `ret`; now the trampoline's is. */
      put_event(&out, site);
      break;
    case XA_SLED_CUSTOM_EVENT:
    case XA_SLED_TYPED_EVENT:
      break;
  }
  PUT(&out, JMP_THROUGH);
  put_trampoline(&out, site);
}

/* Only functions that do not loop to their entry are counted there, so the red zone is dead, and
 * so are the flags. One `inc` cannot be split by a signal. */
void xa_arch_write_count_stub(const struct xa_sled_site *site, uint32_t counter) {
  struct cursor out = cursor_at(site->count_stub);
  PUT(&out, PUSH_RAX);
  PUT(&out, "\x64\x48\x8b\x04\x25"); /* mov rax, fs:[pages] */
  put_32(&out, (uint32_t)xa_thread_local_offset((const void *)&xa_counter_pages));
  PUT(&out, "\x48\x8b\x80"); /* mov rax, [rax + page] */
  put_32(&out, counter / XA_COUNTERS_PER_PAGE * sizeof(xa_counter *));
  PUT(&out, "\x48\x85\xc0\x74"); /* test rax, rax; jz missing */
  put_8(&out, (uint8_t)(site->count_stub + COUNT_MISSING - (out.address + 1)));
  PUT(&out, "\x48\xff\x80"); /* inc qword [rax + counter] */
  put_32(&out, counter % XA_COUNTERS_PER_PAGE * sizeof(xa_counter));
  PUT(&out, POP_RAX);
  put_jmp(&out, site->address + SLED_SIZE);

  /* Past the hook stub's first instruction, which sled.c may have turned into a jump to here. */
  PUT(&out, POP_RAX STEP_OVER_RED_ZONE);
  put_jmp(&out, site->hook_stub + HOOK_PUSH);
}

/* Exit and event stubs have no way back to their sleds. There the caller's frame is unwound. */
static void unwind_to_caller(struct xa_stub_frame *frame) {
  frame->pc = *(const uintptr_t *)frame->sp - 1;
  frame->sp += sizeof(uintptr_t);
}

void xa_arch_unwind_hook_stub(uintptr_t stub, struct xa_stub_frame *frame) {
  const uint8_t *code = (const uint8_t *)stub;
  if (code[0] == (uint8_t)PUSH_32[0] || code[0] == OP_INDIRECT) {
    if (frame->pc != stub) frame->sp += sizeof(uintptr_t);
    unwind_to_caller(frame);
    return;
  }
  if (is_short_jcc(code)) code += CONDITION_SIZE;
  if (frame->pc == (uintptr_t)code + HOOK_PUSH) frame->sp += RED_ZONE;
  if (frame->pc == (uintptr_t)code + HOOK_CALL) frame->sp += RED_ZONE + sizeof(uintptr_t);
  frame->pc = target_of(code + HOOK_JMP + 1) - SLED_SIZE;
}

void xa_arch_unwind_count_stub(uintptr_t stub, struct xa_stub_frame *frame) {
  size_t offset = frame->pc - stub;
  if ((offset > 0 && offset <= COUNT_POP) || offset == COUNT_MISSING) {
    frame->sp += sizeof(uintptr_t);
  }
  if (offset > COUNT_MISSING + 1) frame->sp += RED_ZONE;
  frame->pc = target_of((const uint8_t *)stub + COUNT_POP + 2) - SLED_SIZE;
}
