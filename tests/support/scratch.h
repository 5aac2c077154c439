/* Memory, text and files that last as long as the test, and waiting for a condition. */
#pragma once

#include <criterion/criterion.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/clock.h"
#include "base/macros.h"

/* A list of strings that ends with NULL. */
#define XT_LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* How long a wait may take. Long, as only a failing test spends it, and the machine may be busy. */
#define XT_PATIENCE (90 * XA_SECOND)

/* Evaluates `condition` again and again until it holds. */
#define xt_wait_until(condition)                                           \
  for (int64_t xt_since = xa_monotonic_ns(); !(condition); xt_sleep_ms(5)) \
  cr_assert(xa_monotonic_ns() - xt_since < XT_PATIENCE, "gave up waiting for %s", #condition)

#define xt_expect_contains(text, part)                                                \
  do {                                                                                \
    const char *xt_text = (text), *xt_part = (part);                                  \
    cr_expect(xt_count(xt_text, xt_part) > 0, "no \"%s\" in:\n%s", xt_part, xt_text); \
  } while (0)

void xt_sleep_ms(int milliseconds);

/* Zeroed. This and xt_keep() may be called from any thread. */
void *xt_alloc(size_t size);

/* Keeps `block` reachable, so that it is not taken for a leak. */
void *xt_keep(void *block);

char *xt_format(const char *format, ...) XA_PRINTF(1, 2);

/* How often `part` occurs in `text`. */
size_t xt_count(const char *text, const char *part);

/* A new, empty folder. */
const char *xt_temp_dir(void);

/* The contents, followed by a NUL. `size` may be NULL. */
char *xt_read_file(const char *path, size_t *size);

/* Writes a file called `name` in a new folder, and returns its path. */
const char *xt_temp_file(const char *name, const char *text);

/* A path for a unix socket, short enough for its address however deep the test's folder is. */
const char *xt_socket_path(void);
