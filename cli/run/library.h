/* Finds the agent's shared library, for preloading. */
#pragma once

#define XA_LIBRARY_NAME "libxray_agent.so.1"

/* An absolute path for free(), or NULL. XRAY_AGENT_LIBRARY names it, or else it lies near this
 * program: as installed, as packaged by Debian, or as built by Bazel. */
char *xa_find_library(void);
