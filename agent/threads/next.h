/* Finds the function that one of our wrappers stands in front of. */
#pragma once

#include <stdatomic.h>

#include "base/macros.h"

/* Weak, so that a program that defines the same name still links with the archive. */
#define XA_WRAPPER XA_EXPORT __attribute__((weak))

/* The definition of `name` that follows the agent's, or the one that the host uses; NULL if there
 * is none. Both leave no trace in errno or the profile, and no error for dlerror(). But they clear
 * one that is pending, so look everything up by the time that the constructors have run. */
void *xa_next_symbol(const char *name);
void *xa_global_symbol(const char *name);

/* The same for the program's own scope, even if the agent was opened with RTLD_DEEPBIND. */
void *xa_program_symbol(const char *name);

/* What a wrapper of libc's function `name` is to call. */
void *xa_wrapped_symbol(const char *name) __attribute__((returns_nonnull));

/* The same, unless `cache` has it. */
void *xa_next(_Atomic(void *) *cache, const char *name);

/* Declares what XA_NEXT(name) needs. The look-up is made as the library loads, because dlsym is
 * not safe everywhere that a wrapper may run: after vfork, for one. */
#define XA_DECLARE_NEXT(name)                                            \
  static _Atomic(void *) next_##name;                                    \
  __attribute__((constructor(101))) static void find_next_##name(void) { \
    xa_next(&next_##name, #name);                                        \
  }

#define XA_NEXT(name) ((__typeof__(&(name)))xa_next(&next_##name, #name))
