/* Debian's headless Chromium, driven over the DevTools protocol through two pipes. */
#pragma once

#include <jansson.h>

/* Calls a method on the test's one tab, and starts the browser first if need be. The parameters
 * are as for json_pack(). Returns the result, or NULL if the browser refused. */
json_t *xt_devtools(const char *method, const char *format, ...);

/* The errors logged since the last call, one to a line. An uncaught exception fails the test. */
const char *xt_devtools_complaints(void);
