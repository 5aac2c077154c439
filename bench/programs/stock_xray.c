/* Runs Clang's own XRay runtime around main, in the mode STOCK_XRAY_MODE with STOCK_XRAY_FLAGS. */
#include <stdio.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the runtime's names, whose header is C++ only. */
int __xray_log_select_mode(const char *mode);
int __xray_log_init_mode(const char *mode, const char *flags);
int __xray_log_finalize(void);
int __xray_log_flushLog(void);
int __xray_patch(void);
/* NOLINTEND(bugprone-reserved-identifier) */

enum { SELECTED = 0, PATCHED = 1, INITIALIZED = 2 };

static void write_log(void) {
  __xray_log_finalize();
  __xray_log_flushLog();
}

/* This object is linked after the runtime, so the modes have registered by now. */
__attribute__((constructor)) static void start(void) {
  const char *mode = getenv("STOCK_XRAY_MODE");
  const char *flags = getenv("STOCK_XRAY_FLAGS");
  if (!mode || !flags || __xray_log_select_mode(mode) != SELECTED ||
      __xray_log_init_mode(mode, flags) != INITIALIZED || __xray_patch() != PATCHED ||
      atexit(write_log) != 0) {
    fputs("stock XRay did not start: see STOCK_XRAY_MODE and STOCK_XRAY_FLAGS\n", stderr);
    exit(1);
  }
}
