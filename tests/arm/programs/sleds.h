/* What these programs know of their own sleds. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define SUBJECT __attribute__((noinline))
#define BYSTANDER __attribute__((noinline, xray_never_instrument))

#define CHECK(condition)                                                      \
  do {                                                                        \
    if (!(condition)) {                                                       \
      fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
      exit(1);                                                                \
    }                                                                         \
  } while (0)

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __xray_set_handler(void (*handler)(int32_t, int));
int __xray_set_customevent_handler(void (*handler)(void *, size_t));
int __xray_set_typedevent_handler(void (*handler)(size_t, const void *, size_t));
int __xray_patch(void);
int __xray_unpatch(void);
/* NOLINTEND(bugprone-reserved-identifier) */

/* A timed function has all its entry and exit sleds on, and a counted one has some off. */
bool is_counted(const void *function);

/* Whether its sleds lead into their own bodies. */
bool is_far(const void *function);

/* On ARM32 this is Thumb code. */
int call_from_elsewhere(int (*function)(int), int argument);
#ifdef __cplusplus
}
#endif
