/* Compiler attributes and small macros that every part uses. */
#pragma once

#define XA_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define XA_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define XA_ALWAYS_INLINE static inline __attribute__((always_inline))
#define XA_NOINLINE __attribute__((noinline))
#define XA_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))

/* Symbols are hidden unless they carry this. */
#define XA_EXPORT __attribute__((visibility("default")))

/* On an extern variable: lets hot code reach it directly instead of through the GOT. */
#define XA_HIDDEN __attribute__((visibility("hidden")))

/* Static TLS: reached without a call, so never through malloc. Every byte comes out of each
 * thread's stack, and out of the 1,712 bytes that all dlopen'ed libraries share. */
#define XA_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define XA_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define XA_MIN(a, b) ((a) < (b) ? (a) : (b))
#define XA_MAX(a, b) ((a) > (b) ? (a) : (b))
