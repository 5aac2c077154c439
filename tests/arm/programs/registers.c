/* Calls functions that do nothing, with a pattern in every register, and expects to find it again.
 *
 *   registers VECTORS timed | counted | handled     VECTORS is as for call_with() */
#include <string.h>

#include "tests/arm/programs/sleds.h"

enum { ROOM = 16384, DEPTH = 60, STREAMING = 2 };

struct registers {
  _Alignas(16) unsigned char bytes[ROOM];
};

/* In this CPU's assembly file. */
void call_with(const struct registers *before, struct registers *after, const void *function);
void spoil(void);
int vectors, spoilings;

SUBJECT static void nothing(void) {
  __asm__ volatile("");
}

SUBJECT static void custom_event(const char *data, size_t size) {
  __xray_customevent(data, size);
}

SUBJECT static void typed_event(size_t type, const char *data, size_t size) {
  __xray_typedevent(type, data, size);
}

BYSTANDER static void nothing_at_all(void) {
  __asm__ volatile("");
}

/* The offset of the first byte that the function changes, or ROOM. */
BYSTANDER static size_t first_change(const void *function) {
  static struct registers before, expected, after;
  static uint32_t random = 1;
  for (size_t i = 0; i < ROOM; i++)
    before.bytes[i] = (random = random * 1664525 + 1013904223) >> 24;
  call_with(&before, &expected, nothing_at_all);
  call_with(&before, &after, function);
  size_t at = 0;
  while (at < ROOM && after.bytes[at] == expected.bytes[at]) at++;
  return at;
}

BYSTANDER static void expect_no_change(const void *function) {
  size_t at = first_change(function);
  if (at < ROOM) printf("the registers' byte %zu has changed\n", at);
  CHECK(at == ROOM);
}

/* Each depth is a new node of the tree, and one of them outgrows the array of open calls. */
SUBJECT static void descend(int depth) {
  expect_no_change(nothing);
  expect_no_change(nothing);
  if (depth > 0) descend(depth - 1);
  __asm__ volatile("");
}

BYSTANDER static void run_handled(void) {
  __xray_set_handler((void (*)(int32_t, int))spoil);
  __xray_set_customevent_handler((void (*)(void *, size_t))spoil);
  __xray_set_typedevent_handler((void (*)(size_t, const void *, size_t))spoil);
  __xray_patch();
  spoilings = 0;
  expect_no_change(nothing);
  expect_no_change(custom_event);
  expect_no_change(typed_event);
  printf("spoilings=%d\n", spoilings);
}

BYSTANDER int main(int argc, char **argv) {
  CHECK(argc == 3);
  vectors = argv[1][0] - '0';
  CHECK(vectors == STREAMING || first_change(spoil) < ROOM); /* It is not streaming code. */
  printf("far=%d\n", is_far(nothing));
  if (strcmp(argv[2], "handled") == 0) run_handled();
  while (strcmp(argv[2], "counted") == 0 && !is_counted(nothing)) nothing();
  descend(DEPTH);
  return 0;
}
