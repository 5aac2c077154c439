/* One line a message, on stderr. Logging keeps errno and takes no stdio lock, but it formats with
 * vsnprintf: hooks in malloc, sleds and signal handlers count their trouble instead. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "base/macros.h"

enum xa_log_level {
  XA_LOG_OFF,
  XA_LOG_ERROR,
  XA_LOG_WARN,
  XA_LOG_INFO,
  XA_LOG_DEBUG,
  XA_LOG_TRACE,
};

/* Takes one whole line, with its newline. */
typedef void xa_log_sink(const char *line, size_t size);

void xa_log_set_level(enum xa_log_level level);
void xa_log_set_sink(xa_log_sink *sink);

/* The default sink. */
void xa_log_to_stderr(const char *line, size_t size);

void xa_log(enum xa_log_level level, const char *format, ...) XA_PRINTF(2, 3);

/* Warns the first time that this line of code runs. */
#define XA_WARN_ONCE(...)                                                     \
  do {                                                                        \
    static atomic_flag warned = ATOMIC_FLAG_INIT;                             \
    if (!atomic_flag_test_and_set(&warned)) xa_log(XA_LOG_WARN, __VA_ARGS__); \
  } while (0)
