#include "base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { LONGEST_LINE = 1024 };

static const char *const level_names[] = {
    [XA_LOG_ERROR] = "error", [XA_LOG_WARN] = "warning", [XA_LOG_INFO] = "info",
    [XA_LOG_DEBUG] = "debug", [XA_LOG_TRACE] = "trace",
};

static _Atomic(enum xa_log_level) threshold = XA_LOG_WARN;
static _Atomic(xa_log_sink *) current_sink = xa_log_to_stderr;

void xa_log_set_level(enum xa_log_level level) {
  atomic_store(&threshold, level);
}

void xa_log_set_sink(xa_log_sink *sink) {
  atomic_store(&current_sink, sink);
}

void xa_log_to_stderr(const char *line, size_t size) {
  while (write(STDERR_FILENO, line, size) < 0 && errno == EINTR) continue;
}

void xa_log(enum xa_log_level level, const char *format, ...) {
  if (level == XA_LOG_OFF || level > atomic_load(&threshold)) return;
  int saved_errno = errno;
  char line[LONGEST_LINE];
  size_t size = (size_t)snprintf(line, sizeof line, "xray-agent: %s: ", level_names[level]);
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(line + size, sizeof line - size, format, arguments);
  va_end(arguments);
  size = XA_MIN(size + (size_t)XA_MAX(length, 0), sizeof line - 1);

  /* Messages quote settings and replies, which must not forge lines or drive the terminal. */
  for (size_t i = 0; i < size; i++) {
    if ((unsigned char)line[i] < ' ' || line[i] == '\x7f') line[i] = '?';
  }
  line[size++] = '\n';
  atomic_load (&current_sink)(line, size);
  errno = saved_errno;
}
