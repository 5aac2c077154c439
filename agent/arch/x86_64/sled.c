/* Rewrites sleds while threads run them.
 *
 * Whatever a sled holds, only its first instruction ever runs, so no thread is parked inside one.
 * That instruction is replaced by a single store, and bytes beyond the store are changed only while
 * a jump keeps them dead, with the cores resynchronised in between. */
#include "agent/arch/arch.h"
#include "agent/arch/x86_64/code.h"

#define UNTOUCHED_EXIT "\xc3\x2e\x66\x0f\x1f\x84\x00\x00\x02\x00\x00"
#define LONG_NOP "\x66\x66\x66\x0f\x1f\x84\x00\x00\x00\x00\x00"
#define INC_THREAD_LOCAL "\x64\x64\x64\x48\xff\x04\x25" /* inc qword fs:[offset], padded. */
#define SHORT_NOP "\x66\x90"

/* Instructions are fetched in aligned blocks of at least this size: a store within one is seen
 * whole or not at all. */
enum { FETCH_BLOCK = 16 };
enum { HEAD = 8, SHORT_HEAD = 2 };
enum {
  CUSTOM_EVENT_SIZE = 17,
  CUSTOM_EVENT_CALL = 10,
  TYPED_EVENT_SIZE = 22,
  TYPED_EVENT_CALL = 14
};

struct image {
  uint8_t bytes[SLED_SIZE];
  size_t size; /* Those that matter. */
};

static void store_head(uintptr_t address, const uint8_t *bytes) {
  uint64_t head;
  memcpy(&head, bytes, sizeof head);
  __asm__ volatile("movq %1, (%0)" : : "r"(address), "r"(head) : "memory");
}

static void store_short_head(uintptr_t address, const void *bytes) {
  uint16_t head;
  memcpy(&head, bytes, sizeof head);
  __asm__ volatile("movw %1, (%0)" : : "r"(address), "r"(head) : "memory");
}

static void store_dead(uintptr_t address, const struct image *image, size_t from) {
  memcpy((uint8_t *)address + from, image->bytes + from, image->size - from);
}

static bool has_whole_head(uintptr_t sled) {
  return sled % FETCH_BLOCK + HEAD <= FETCH_BLOCK;
}

static bool is_event(const struct xa_sled_site *site) {
  return site->kind == XA_SLED_CUSTOM_EVENT || site->kind == XA_SLED_TYPED_EVENT;
}

/* A sled without a whole head always jumps to its hook stub, which jumps on if it is to count. */
static uintptr_t jump_target(const struct xa_sled_site *site, struct xa_sled_setting setting) {
  bool to_count_stub = setting.action == XA_SLED_COUNT_BY_STUB && has_whole_head(site->address);
  return to_count_stub ? site->count_stub : site->hook_stub;
}

static struct image image_of(const struct xa_sled_site *site, struct xa_sled_setting setting) {
  struct image image = {0};
  struct cursor out = {image.bytes, site->address};
  bool is_exit = site->kind == XA_SLED_EXIT;
  if (setting.action == XA_SLED_UNTOUCHED) {
    put_bytes(&out, is_exit ? UNTOUCHED_EXIT : UNTOUCHED_ENTRY, SLED_SIZE);
  } else if (setting.action == XA_SLED_COUNT_INLINE) {
    PUT(&out, INC_THREAD_LOCAL);
    put_32(&out, (uint32_t)xa_thread_local_offset(&xa_inline_counters[setting.inline_slot]));
  } else if (setting.action == XA_SLED_OFF && !is_exit && has_whole_head(site->address)) {
    PUT(&out, LONG_NOP);
  } else {
    put_jmp(&out, jump_target(site, setting));
    PUT(&out, "\xcc\xcc\xcc");
    if (setting.action == XA_SLED_OFF) {
      memcpy(image.bytes, is_exit ? UNTOUCHED_EXIT : UNTOUCHED_ENTRY, is_exit ? 1 : SHORT_HEAD);
    }
  }
  image.size = (size_t)(out.next - image.bytes);
  return image;
}

/* The jump to the stub lies dead behind the `ret`, and the first byte switches. */
static bool switch_exit(const struct xa_sled_site *site, struct xa_sled_setting from,
                        const struct image *to, int step) {
  if (step == 0 && from.action == XA_SLED_UNTOUCHED) {
    store_dead(site->address, to, 1);
    return true;
  }
  if (step != 1) return false;
  *(volatile uint8_t *)site->address = to->bytes[0];
  return true;
}

/* The body lies dead behind the compiler's short jump, and the first two bytes switch. */
static bool switch_short_head(const struct xa_sled_site *site, struct xa_sled_setting from,
                              const struct image *to, int step) {
  if (step == 0 && from.action == XA_SLED_UNTOUCHED) {
    store_dead(site->address, to, SHORT_HEAD);
    return true;
  }
  if (step != 1) return false;
  store_short_head(site->address, to->bytes);
  return true;
}

/* The stub's first instruction and a jump are the same length. */
static void divert_hook_stub(const struct xa_sled_site *site, bool to_count_stub) {
  uint8_t head[HEAD];
  memcpy(head, (const void *)site->hook_stub, sizeof head);
  struct cursor out = {head, site->hook_stub};
  if (to_count_stub) {
    put_jmp(&out, site->count_stub);
  } else {
    PUT(&out, STEP_OVER_RED_ZONE);
  }
  store_head(site->hook_stub, head);
}

/* From one long instruction to another the way leads through a jump to the hook, which counts. */
static bool switch_whole_head(const struct xa_sled_site *site, const struct image *from,
                              const struct image *to, int step) {
  if (step == 0 && from->size > HEAD && to->size > HEAD) {
    store_head(site->address, image_of(site, (struct xa_sled_setting){XA_SLED_HOOK, 0}).bytes);
    return true;
  }
  if (step == 1 && to->size > HEAD) {
    store_dead(site->address, to, HEAD);
    return true;
  }
  if (step != 2) return false;
  store_head(site->address, to->bytes);
  return true;
}

static size_t event_size(const struct xa_sled_site *site) {
  return site->kind == XA_SLED_CUSTOM_EVENT ? CUSTOM_EVENT_SIZE : TYPED_EVENT_SIZE;
}

static uint8_t *event_call(const struct xa_sled_site *site) {
  size_t offset = site->kind == XA_SLED_CUSTOM_EVENT ? CUSTOM_EVENT_CALL : TYPED_EVENT_CALL;
  return (uint8_t *)site->address + offset;
}

/* An event sled holds its own call, behind a short jump. The call is aimed at our stub first: the
 * PLT's lazy binding would spoil registers that are live in mid-function. */
static bool switch_event(const struct xa_sled_site *site, struct xa_sled_setting from,
                         struct xa_sled_setting to, int step) {
  if (step == 0 && from.action == XA_SLED_UNTOUCHED) {
    struct cursor out = cursor_at((uintptr_t)event_call(site) + 1);
    put_target(&out, site->hook_stub);
    return true;
  }
  if (step != 1) return false;
  const uint8_t skip[] = {OP_JMP_SHORT, (uint8_t)(event_size(site) - SHORT_HEAD)};
  store_short_head(site->address, to.action == XA_SLED_HOOK ? (const void *)SHORT_NOP : skip);
  return true;
}

static bool event_holds(const struct xa_sled_site *site, struct xa_sled_setting setting) {
  const uint8_t *code = (const uint8_t *)site->address;
  const uint8_t *call = event_call(site);
  bool is_aimed = target_of(call + 1) == site->hook_stub;
  if (call[0] != OP_CALL || is_aimed == (setting.action == XA_SLED_UNTOUCHED)) return false;
  if (setting.action == XA_SLED_HOOK) return memcmp(code, SHORT_NOP, SHORT_HEAD) == 0;
  return code[0] == OP_JMP_SHORT && code[1] == event_size(site) - SHORT_HEAD;
}

bool xa_arch_can_reach(const struct xa_sled_site *site) {
  uintptr_t distance =
      XA_MAX(site->address, site->hook_stub) - XA_MIN(site->address, site->hook_stub);
  return distance <= XA_ARCH_BRANCH_REACH && site->address % SHORT_HEAD == 0;
}

bool xa_arch_can_count_inline(uintptr_t sled) {
  return has_whole_head(sled);
}

bool xa_arch_sled_holds(const struct xa_sled_site *site, struct xa_sled_setting setting) {
  if (is_event(site)) return event_holds(site, setting);
  struct image image = image_of(site, setting);
  return memcmp((const void *)site->address, image.bytes, image.size) == 0;
}

bool xa_arch_switch_sled(const struct xa_sled_site *site, struct xa_sled_setting from,
                         struct xa_sled_setting to, int step) {
  if (is_event(site)) return switch_event(site, from, to, step);
  struct image image = image_of(site, to);
  if (site->kind == XA_SLED_EXIT) return switch_exit(site, from, &image, step);
  if (!has_whole_head(site->address)) {
    bool counts = to.action == XA_SLED_COUNT_BY_STUB;
    if (step == 1 && (counts || from.action == XA_SLED_COUNT_BY_STUB)) {
      divert_hook_stub(site, counts);
    }
    return switch_short_head(site, from, &image, step);
  }
  if (from.action == XA_SLED_UNTOUCHED) return switch_short_head(site, from, &image, step);
  struct image old = image_of(site, from);
  return switch_whole_head(site, &old, &image, step);
}
