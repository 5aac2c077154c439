/* A sled changes no register, whatever the hooks or a handler do, on cores with each vector unit.
 */
#include "tests/arm/common.h"

struct core {
  const char *model;
  const char *vectors; /* As programs/registers_CPU.S numbers them. */
};

static const struct core AARCH64_CORES[] = {
    {"cortex-a72", "0"},
    {"max,sve-default-vector-length=16", "1"},
    {"max,sve-default-vector-length=256", "1"},
    {"max,sme_fa64=off,sme-default-vector-length=128", "2"},
    {0},
};

static const struct core ARM32_CORES[] = {{"cortex-a15", "1"}, {"cortex-r5f", "0"}, {0}};

static struct xt_run *run_on(const struct core *core, const char *build, const char *mode) {
  const char *budget = strcmp(mode, "counted") == 0 ? SOON_COUNTED : ALL_TIMED;
  struct xt_run *run = xt_try(program("registers", build), .args = XT_LIST(core->vectors, mode),
                              .env = XT_LIST(budget, xt_format("QEMU_CPU=%s", core->model)));
  cr_assert_eq(run->status, 0, "on %s: %s", core->model, xt_describe(run));
  cr_expect_eq(printed(run, "far"), build[0] != '\0');
  return run;
}

static const struct core *cores(void) {
  return is_aarch64() ? AARCH64_CORES : ARM32_CORES;
}

Test(registers, survive_timing) {
  xt_expect_sum(xt_profiles(run_on(cores(), "", "timed")), 122, "latency-samples",
                .function = "nothing");
}

Test(registers, survive_counting) {
  for (const char *const *build = XT_LIST("", "_far"); *build; build++) {
    xt_expect_at_least(xt_profiles(run_on(cores(), *build, "counted")), 100, "calls",
                       .function = "nothing", .label = "mode=counted");
  }
}

/* Three functions enter and exit. Two have an event each, where there are event sleds in reach. */
Test(registers, survive_a_handler_that_spoils_them) {
  for (const struct core *core = cores(); core->model; core++) {
    cr_expect_eq(printed(run_on(core, "", "handled"), "spoilings"), is_aarch64() ? 8 : 6);
  }
  cr_expect_eq(printed(run_on(cores(), "_far", "handled"), "spoilings"), 6);
}
