#include <stdlib.h>
#include <string.h>

#include "tests/process/expect.h"

/* The windows of the nth process to have sent its last one; NULL if there are not so many. */
static struct xt_profiles *ended_process(const struct xt_profiles *all, size_t n) {
  for (size_t i = 0; i < all->count; i++) {
    if (xa_profile_find_comment(all->windows[i], XA_KEY_EXITING) && n-- == 0) {
      return xt_of_process(all, atoi(xt_comment(xt_window(all, i), XA_KEY_PROCESS_ID)));
    }
  }
  return NULL;
}

static size_t count_with_runtime_id(const struct xt_profiles *all, const char *id) {
  size_t count = 0;
  for (size_t i = 0; i < all->count; i++) {
    count += strcmp(xt_comment(xt_window(all, i), XA_KEY_RUNTIME_ID), id) == 0;
  }
  return count;
}

Test(fork, each_worker_of_a_daemon_has_its_own_calls_and_the_inherited_heap) {
  struct xt_run *run = xt_expect_unharmed("forks", .args = XT_LIST("daemonize_and_prefork"));
  xt_wait_until(ended_process(xt_profiles(run), 4));
  struct xt_profiles *all = xt_profiles(run);
  unsigned hundreds_seen = 0;
  for (size_t i = 0; i < 5; i++) {
    struct xt_profiles *own = ended_process(all, i);
    int64_t hundreds = xt_sum(own, XA_TYPE_CALLS, .function = "step") / 100;
    expect_steps(own, hundreds * 100);
    hundreds_seen |= 1U << (hundreds % 32);
    xt_expect_sum(own, 12345, XA_TYPE_HEAP_LIVE_SIZE, .under = "make_heirloom");
    cr_expect_eq(count_with_runtime_id(all, xt_comment(own, XA_KEY_RUNTIME_ID)), own->count);
    cr_expect_str_eq(xt_comment(xt_window(own, 0), XA_KEY_PROFILE_SEQ), "0");
  }
  cr_expect_eq(hundreds_seen, 0x1f, "the daemon made no steps, and its workers 100 to 400");
}

Test(fork, many_times_during_sampling_and_uploads) {
  int forks = xt_emulated() ? 20 : 300;
  struct xt_collector *collector = xt_collector(XT_TCP);
  struct xt_run *run = xt_expect_unharmed("forks", .args = XT_LIST("storm", xt_format("%d", forks)),
                                          .env = XT_LIST(collector->setting));
  struct xt_profiles *all = xt_collected(collector);
  expect_steps(xt_of_process(all, run->pid), forks);
  /* Under QEMU these children can start no thread. */
  for (size_t i = 0; i < 1 + 5 && !xt_emulated(); i++) {
    struct xt_profiles *child = ended_process(all, i);
    cr_assert(child, "five children leave by exit()");
    if (atoi(xt_comment(child, XA_KEY_PROCESS_ID)) == run->pid) continue;
    expect_steps(child, 3);
    xt_expect_sum(child, 0, XA_TYPE_CALLS, .function = "churn");
  }
}

Test(fork, while_the_exporter_names_a_window) {
  xt_skip_if_forks_are_fragile();
  struct xt_run *run = xt_expect_unharmed("forks", .args = XT_LIST("bear_children_that_stay"),
                                          .env = XT_LIST("PROFILING_UPLOAD_PERIOD=10ms"));
  expect_steps(xt_profiles(run), 24);
}

Test(fork, does_not_wait_for_an_upload) {
  xt_skip_if_forks_are_fragile();
  struct xt_collector *collector = xt_collector(XT_TCP);
  xt_reply_always(collector, .hang = true);
  struct xt_run *run = start_driven("forks", "fork_when_told", collector->setting, PATIENT_UPLOADS);
  xt_request(collector, 0);
  xt_send(run, "\n");
  xt_wait_for_output(run, "forked");
  cr_expect_eq(xt_request_count(collector), 1, "the first upload should still hang");
}

Test(fork, from_a_thread_that_then_ends_the_child) {
  struct xt_run *run = xt_expect_unharmed("forks", .args = XT_LIST("fork_from_a_thread"));
  expect_steps(xt_profiles(run), 20);
}

Test(fork, without_handlers_the_child_is_left_alone) {
  struct xt_run *run = xt_expect_unharmed("forks", .args = XT_LIST("fork_without_handlers"));
  struct xt_profiles *all = xt_profiles(run);
  expect_steps(all, 10);
  cr_expect_eq(xt_of_process(all, run->pid)->count, all->count);
}
