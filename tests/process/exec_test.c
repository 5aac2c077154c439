#include "tests/process/expect.h"

Test(exec, the_new_program_inherits_nothing_of_the_agent) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  /* After the first, uploads are slow enough that one is nearly always under way. */
  xt_reply_next(collector, .status = 200);
  xt_reply_always(collector, .delay_ms = 200);
  struct xt_run *run =
      xt_expect_unharmed("execs", .args = XT_LIST("every_way", xt_path("inheritance")),
                         .env = XT_LIST(collector->setting, PATIENT_UPLOADS));
  cr_expect_eq(xt_count(run->out, "inspected"), 7);
  expect_steps(xt_collected(collector), 10);
}

Test(exec, a_child_of_vfork_may_change_its_ids) {
  struct xt_run *run = xt_expect_unharmed("execs", .args = XT_LIST("change_ids_after_vfork"));
  expect_steps(xt_profiles(run), 10);
}
