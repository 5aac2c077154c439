#include "tests/cli/cli.h"

Test(go, its_heap_and_cpu_profiles_are_understood) {
  const char *folder = xt_run("go", .args = XT_LIST("run", xt_path("go_profiles.go")),
                              .env = XT_LIST("CGO_ENABLED=0"))
                           ->directory;
  /* Go counts allocations from its start, so these are no more to be summed than the live heap. */
  for (const char *const *type = XT_LIST("inuse_space", "alloc_space"); *type; type++) {
    json_t *top = json_of(cli("top", "--json", "--type", *type, folder));
    cr_expect_eq(number_at(element(at(top, "functions"), "function", "main.hoard"), "self"),
                 6 << 20);
  }
  json_t *leaks = json_of(cli("leaks", "--json", folder));
  json_t *hoard = element(at(leaks, "heaps.0.stacks"), "function", "main.hoard");
  cr_expect_eq(number_at(hoard, "series.2"), 3 << 20);

  const char *cpu = xt_format("%s/cpu.out", folder);
  cr_expect_str_eq(text_at(json_of(cli("top", "--json", cpu)), "functions.0.function"),
                   "main.spin");
  expect_failure(cli("latency", cpu), 1, "no latency-samples");
  expect_failure(cli("leaks", cpu), 1, "PROFILING_HEAP_LIVE_ENABLED");
}
