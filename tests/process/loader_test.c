#include "tests/process/expect.h"

/* Uploads, but not before the exit: each child would have to load libcurl. */
static struct xt_run *run_to_the_end(const char *const *args, const char *setting) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  return xt_run("loader", .args = args,
                .env = xt_join(XT_EVERYTHING_ON, XT_LIST(collector->setting, PATIENT_UPLOADS,
                                                         "PROFILING_UPLOAD_PERIOD=600", setting)));
}

Test(fork_and_loader, children_that_inherit_its_lock_write_their_profiles_even_without_sleds) {
  struct xt_run *run = run_to_the_end(XT_LIST("fork_while_a_thread_lists_modules"),
                                      "PROFILING_LATENCY_ENABLED=false");
  xt_expect_sum(xt_profiles(run), 30, XA_TYPE_ALLOC_SAMPLES, .under = "step");
  xt_expect_contains(run->err, "cannot upload");
}

Test(fork_and_loader, in_the_middle_of_dlopen_and_dlclose) {
  struct xt_run *run = run_to_the_end(XT_LIST("fork_while_a_thread_loads"), NULL);
  expect_steps(xt_of_process(xt_profiles(run), run->pid), 10);
}

Test(fork_and_loader, a_constructor_can_finish_while_fork_waits_for_the_exporter) {
  struct xt_run *run = run_to_the_end(
      XT_LIST("fork_while_a_constructor_holds_up_the_exporter", xt_path("libcalls_back.so")), NULL);
  cr_expect_str_eq(run->err, "");
}
