#include "tests/arm/programs/sleds.h"

struct __attribute__((packed)) record {
  intptr_t sled, function;
  uint8_t kind;
  char padding[2 * sizeof(intptr_t) - 1];
};

extern const struct record map[] __asm__("__start_xray_instr_map");
extern const struct record map_end[] __asm__("__stop_xray_instr_map");

enum { FIRST_EVENT_KIND = 4 };

static bool has_head(const void *function, uint32_t on_aarch64, uint32_t on_arm32) {
  for (const struct record *record = map; record < map_end; record++) {
    const char *base = (const char *)record;
    if (base + sizeof(intptr_t) + record->function != function) continue;
    uint32_t head = *(const volatile uint32_t *)(base + record->sled);
    if (record->kind < FIRST_EVENT_KIND && (head == on_aarch64 || head == on_arm32)) return true;
  }
  return false;
}

bool is_counted(const void *function) {
  return has_head(function, 0x14000008, 0xea000005); /* b past the sled */
}

bool is_far(const void *function) {
  return has_head(function, 0x14000001, 0xeaffffff); /* b to the next word */
}

int call_from_elsewhere(int (*function)(int), int argument) {
  return function(argument) + 1;
}
