/* The agent's Nth allocation or mapping fails, for every N. */
#include <limits.h>
#include <string.h>

#include "tests/process/expect.h"

enum { STEPS = 30 };

static struct xt_run *starve(long first, long last) {
  struct xt_run *run =
      xt_run("starved", .args = XT_LIST(xt_format("%ld", first), xt_format("%ld", last)),
             .env = xt_join(XT_EVERYTHING_ON, XT_LIST("PROFILING_UPLOAD_PERIOD=600")));
  cr_assert_str_eq(run->out, "done\n", "%s", xt_describe(run));
  return run;
}

static long count_allocations(const struct xt_run *run) {
  long count = 0;
  memcpy(&count, xt_read_file(xt_format("%s/count", run->directory), NULL), sizeof count);
  return count;
}

/* What is missing from the profiles, or NULL. Nothing may be too large. */
static const char *shortfall(const struct xt_profiles *profiles, long n) {
  static const struct {
    struct xt_query query;
    int64_t value;
  } facts[] = {
      {{XA_TYPE_CALLS, .function = "step"}, STEPS},
      {{XA_TYPE_CALLS, .stack = "main;work;step", .label = "part=third"}, STEPS / 3},
      {{XA_TYPE_LATENCY_SAMPLES, .function = "step"}, STEPS},
      {{XA_TYPE_ALLOC_SAMPLES, .suffix = "work;step"}, STEPS},
      {{XA_TYPE_HEAP_LIVE_SIZE, .under = "keep"}, 1000},
      {{XA_TYPE_HEAP_LIVE_SIZE, .under = "step"}, 0},
  };
  const char *missing = NULL;
  for (size_t i = 0; i < XA_LENGTH(facts); i++) {
    const struct xt_query *query = &facts[i].query;
    int64_t sum = xt_has_type(profiles, query->type) ? xt_select_query(profiles, query).sum : -1;
    cr_expect_leq(sum, facts[i].value, "%ld: %s", n, xt_dump(profiles, query->type));
    if (sum != facts[i].value) missing = xt_format("fact %zu, %s: %ld", i, query->type, sum);
  }
  return missing;
}

static void expect_right_or_loss_admitted(struct xt_run *run, long n) {
  struct xt_profiles *profiles = xt_profiles_in(run->output_dir);
  for (size_t i = 0; i < profiles->count; i++) {
    cr_expect_eq(xt_comment_sum(xt_window(profiles, i), XA_KEY_PROCESS_ID), run->pid, "%ld", n);
  }
  const char *missing = shortfall(profiles, n);
  cr_expect(!missing || xt_losses(profiles) > 0 || strstr(run->err, "warning"),
            "%ld: a silent loss: %s", n, missing);
}

static long count_in_a_good_run(void) {
  struct xt_run *run = starve(0, 0);
  cr_assert_null(shortfall(xt_profiles(run), 0));
  cr_assert_str_eq(run->err, "");
  long count = count_allocations(run);
  cr_assert_gt(count, 100, "the program does not see the agent's allocations");
  return count;
}

Test(starved, of_one_allocation) {
  for (long n = count_in_a_good_run(); n > 0; n--) expect_right_or_loss_admitted(starve(n, n), n);
}

Test(starved, from_one_allocation_on) {
  for (long n = count_in_a_good_run(); n > 0; n -= 5) {
    expect_right_or_loss_admitted(starve(n, LONG_MAX), n);
  }
}
