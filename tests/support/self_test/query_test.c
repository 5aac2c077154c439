#include "tests/support/self_test/sample_profiles.h"
#include "tests/support/support.h"

Test(query, matches_whole_names_and_sees_inlined_functions) {
  struct xt_profiles *all = sample_profiles();
  cr_expect_eq(xt_sum(all, "calls"), 115);
  cr_expect_eq(xt_sum(all, "calls", .function = "parse"), 5);
  cr_expect_eq(xt_sum(all, "calls", .under = "parse"), 15);
  cr_expect_eq(xt_sum(all, "calls", .stack = "main;parse;lex"), 10);
  cr_expect_eq(xt_sum(all, "calls", .stack = "parse;lex"), 0);
  cr_expect_eq(xt_sum(all, "calls", .suffix = "parse;lex"), 10);
  cr_expect_eq(xt_sum(all, "calls", .glob = "main;*parse"), 105);
}

Test(query, picks_by_label) {
  struct xt_profiles *all = sample_profiles();
  cr_expect_eq(xt_sum(all, "calls", .label = "thread name"), 110);
  cr_expect_eq(xt_sum(all, "calls", .label = "thread name=worker"), 10);
  cr_expect_eq(xt_sum(all, "calls", .label = "thread name=work"), 0);
  cr_expect_eq(xt_sum(all, "calls", .no_label = "thread name=worker", .under = "parse"), 5);
}

Test(query, takes_the_last_snapshot_of_each_process) {
  struct xt_profiles *all = sample_profiles();
  cr_expect_eq(xt_sum(all, "heap-live-size"), 57);
  cr_expect_eq(xt_sum(xt_of_process(all, 2), "heap-live-size"), 7);
  cr_expect_eq(xt_sum(xt_window(all, 0), "heap-live-size"), 1000);
  cr_expect_eq(xt_sum(xt_last(all), "heap-live-size"), 50);
}

Test(query, reads_comments_and_losses) {
  struct xt_profiles *all = sample_profiles();
  cr_expect_str_eq(xt_comment(all, XA_KEY_RUNTIME_ID), "id-1");
  cr_expect_eq(xt_losses(all), 4);
}
