/* The CPU under test, and where its programs and libraries are. */
#pragma once

#include <stdbool.h>

/* "x86_64", "aarch64" or "armhf". */
const char *xt_cpu(void);

/* Whether the test's programs run under QEMU. There they are slow, and cannot exec each other. */
bool xt_emulated(void);

/* Debian 12's. */
bool xt_is_qemu_7(void);

void xt_skip_if_emulated(const char *reason);

/* QEMU 7 aborts when the child of a threaded program starts a thread. Later versions do not. */
void xt_skip_if_forks_are_fragile(void);

/* The absolute path of one of the test's programs or data files, named from the test's package or
 * from the workspace's root. Failing that, of a program on this machine's PATH. */
const char *xt_path(const char *name);

/* The path of one of Debian's libraries for the CPU under test, such as "libjemalloc.so.2". */
const char *xt_system_library(const char *name);

/* The QEMU that runs the program at `path`, or NULL if this machine does. */
const char *xt_emulator_for(const char *path);

/* "" unless emulated. */
const char *xt_sysroot(void);

#define XT_SYSTEM_PATH "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
