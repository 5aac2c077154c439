/* Loads the profiles of a run, and asks questions of them.
 *
 *   struct xt_profiles *profiles = xt_profiles(run);
 *   xt_expect_sum(profiles, 3, "calls", .stack = "main;parse;lex");
 */
#pragma once

#include <criterion/criterion.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "exporter/profile/profile.h"
#include "tests/support/run.h"

struct xt_profiles {
  struct xa_profile **windows; /* Oldest first. */
  size_t count;
};

/* What the run has written so far. Fails the test if that is nothing. */
struct xt_profiles *xt_profiles(struct xt_run *run);

/* Waits until the run, or its children, have written `count` profiles. */
struct xt_profiles *xt_wait_for_profiles(struct xt_run *run, size_t count);

/* The `*.pb.gz` files in a folder, which may have none. */
struct xt_profiles *xt_profiles_in(const char *directory);

/* Adds an encoded profile. Start from {0}. */
void xt_profiles_add(struct xt_profiles *profiles, const void *bytes, size_t size);

/* The windows of one process; one window; the last. All fail the test if there is none. */
struct xt_profiles *xt_of_process(const struct xt_profiles *profiles, pid_t pid);
struct xt_profiles *xt_window(const struct xt_profiles *profiles, size_t index);
struct xt_profiles *xt_last(const struct xt_profiles *profiles);

/* Picks the samples that meet every condition given. A stack is written from its root, inlined
 * functions included: "main;parse;lex". */
struct xt_query {
  /* Some window must have it. As `heap-live-*` are snapshots, only each process's last counts. */
  const char *type;
  const char *function; /* The leaf. */
  const char *under;    /* Anywhere on the stack: a function, or a run of them. */
  const char *stack;    /* The whole stack. */
  const char *suffix;   /* Its leaf end. */
  const char *glob;     /* The whole stack, as for fnmatch(). */
  const char *label;    /* "key=value", text or number; "key" for any value. */
  const char *no_label; /* Likewise, but the sample must not have it. */
};

/* A sample that a query picked. Its value is never 0. */
struct xt_match {
  const struct xa_profile *profile;
  struct xa_sample sample;
  const char *stack;
  int64_t value;
};

struct xt_matches {
  struct xt_match *items;
  size_t count;
  int64_t sum;
};

/* In all of these, `...` is the sample type and then any fields of struct xt_query. */
#define XT_QUERY(...) (&(struct xt_query){.type = __VA_ARGS__})
#define xt_select(profiles, ...) xt_select_query(profiles, XT_QUERY(__VA_ARGS__))
#define xt_sum(profiles, ...) (xt_select(profiles, __VA_ARGS__).sum)
#define xt_expect_sum(profiles, expected, ...) \
  xt_expect_between(profiles, expected, expected, __VA_ARGS__)
#define xt_expect_at_least(profiles, low, ...) \
  xt_expect_between(profiles, low, INT64_MAX, __VA_ARGS__)
#define xt_expect_between(profiles, low, high, ...)                                  \
  do {                                                                               \
    const char *xt_fault = xt_check_sum(profiles, low, high, XT_QUERY(__VA_ARGS__)); \
    cr_expect(!xt_fault, "%s: %s", #__VA_ARGS__, xt_fault);                          \
  } while (0)

struct xt_matches xt_select_query(const struct xt_profiles *profiles, const struct xt_query *query);

/* NULL if the sum is in range, and otherwise an account of what is there instead. */
const char *xt_check_sum(const struct xt_profiles *profiles, int64_t low, int64_t high,
                         const struct xt_query *query);

/* A label's value as text, or NULL; and as a number, which fails the test if there is none. */
const char *xt_label(const struct xt_match *match, const char *key);
int64_t xt_label_number(const struct xt_match *match, const char *key);

bool xt_has_type(const struct xt_profiles *profiles, const char *type);

/* The value of a `key=value` comment in the last window that has it. Fails the test if none has. */
const char *xt_comment(const struct xt_profiles *profiles, const char *key);

/* The sum, over all windows, of the comments whose key starts with `prefix`. */
int64_t xt_comment_sum(const struct xt_profiles *profiles, const char *prefix);

/* Everything that the agent says it lost. */
int64_t xt_losses(const struct xt_profiles *profiles);

/* The largest samples of a type, and the losses, for a failure's message. */
const char *xt_dump(const struct xt_profiles *profiles, const char *type);
