#include "agent/xray_api/options.h"

#include <stdlib.h>
#include <string.h>

#include "agent/xray_api/objects.h"
#include "agent/xray_api/stock.h"
#include "base/log.h"

#define SEPARATORS " ,:\t\r\n"

/* From xray_log_interface.h. */
enum {
  MODE_NOT_FOUND = 2,
  INCOMPLETE_IMPLEMENTATION = 3,
  LOG_UNINITIALIZED = 0,
  LOG_NOT_FLUSHING = 0
};

/* The value of the last `name=`, which runs to a separator; NULL if there is none. */
static const char *value_of(const char *options, const char *name) {
  const char *value = NULL;
  size_t length = strlen(name);
  while (*(options += strspn(options, SEPARATORS))) {
    if (strncmp(options, name, length) == 0 && options[length] == '=') value = options + length + 1;
    options += strcspn(options, SEPARATORS);
  }
  return value && (*value == '"' || *value == '\'') ? value + 1 : value;
}

static bool is_word(const char *value, const char *word) {
  return value && strcspn(value, SEPARATORS "\"'") == strlen(word) &&
         strncmp(value, word, strlen(word)) == 0;
}

static void decline_mode(void) {
  XA_WARN_ONCE(
      "XRay's log-file modes (xray-basic, xray-fdr, xray-profiling) are not part of "
      "xray-agent, and no log is written: set PROFILING_OUTPUT_DIR for profiles, or link "
      "Clang's runtime instead");
}

/* Clang's runtime reads them itself, if it is there. */
static const char *our_options(void) {
  const char *options = secure_getenv("XRAY_OPTIONS");
  return options && !xa_xray_stock_is_linked() ? options : "";
}

bool xa_xray_patches_before_main(void) {
  const char *value = value_of(our_options(), "patch_premain");
  return is_word(value, "true") || is_word(value, "yes") || is_word(value, "1");
}

void xa_xray_apply_options(void) {
  const char *mode = value_of(our_options(), "xray_mode");
  if (mode && !is_word(mode, "")) decline_mode();

  static _Atomic bool has_patched;
  if (!has_patched && xa_xray_patches_before_main()) {
    has_patched = xa_xray_set_patched(XA_XRAY_ALL, XA_XRAY_ALL, true) == XA_XRAY_SUCCESS;
  }
}

/* A program that uses the log interface links, and is told that there is no such mode. The
 * arguments of these functions do not matter, and the caller removes them. */
#define DECLINE(name, result) \
  XA_EXPORT int name(void) {  \
    decline_mode();           \
    return result;            \
  }

DECLINE(__xray_log_select_mode, MODE_NOT_FOUND)
DECLINE(__xray_log_register_mode, INCOMPLETE_IMPLEMENTATION)
DECLINE(__xray_log_init, LOG_UNINITIALIZED)
DECLINE(__xray_log_init_mode, LOG_UNINITIALIZED)
DECLINE(__xray_log_init_mode_bin, LOG_UNINITIALIZED)
DECLINE(__xray_log_finalize, LOG_UNINITIALIZED)
DECLINE(__xray_log_flushLog, LOG_NOT_FLUSHING)
DECLINE(__xray_log_process_buffers, LOG_NOT_FLUSHING)
DECLINE(__xray_set_log_impl, 0)
DECLINE(__xray_remove_log_impl, 0)
DECLINE(__xray_log_set_buffer_iterator, 0)
DECLINE(__xray_log_remove_buffer_iterator, 0)

XA_EXPORT const char *__xray_log_get_current_mode(void) {
  return NULL;
}
