#include "tests/support/harmless.h"

#include <string.h>

const char *const XT_EVERYTHING_ON[] = {
    "PROFILING_OVERHEAD_BUDGET=off",    "PROFILING_ALLOCATION_SAMPLING_DISTANCE=1",
    "PROFILING_HEAP_LIVE_ENABLED=true", "PROFILING_CPU_ENABLED=true",
    "PROFILING_UPLOAD_PERIOD=100ms",    NULL,
};

/* QEMU reports a fatal signal on stderr only if the program's own action for it is the default. */
static const char *without_qemu_report(const char *err) {
  const char *report = strstr(err, "qemu: uncaught target signal");
  return report ? xt_format("%.*s", (int)(report - err), err) : err;
}

static bool needs_the_agent(const char *program) {
  static const char NAME[] = "xray_agent";
  size_t size = 0;
  const char *image = xt_read_file(xt_path(program), &size);
  return memmem(image, size, NAME, strlen(NAME)) != NULL;
}

struct xt_run *xt_compare_runs(int status, const struct xt_command *command) {
  cr_assert(command->preload || needs_the_agent(command->program),
            "%s is not linked with the agent: set .preload", command->program);
  struct xt_command without = *command, with = *command;
  without.preload = false;
  without.env = xt_join(command->env, XT_LIST("PROFILING_ENABLED=false"));
  with.env = xt_join(XT_EVERYTHING_ON, command->env);

  struct xt_run *plain = xt_wait(xt_start_command(&without));
  cr_assert(plain->status == status, "without the agent, expected status %d: %s", status,
            xt_describe(plain));
  struct xt_run *profiled = xt_wait(xt_start_command(&with));
  cr_expect(profiled->status == status && profiled->signal == plain->signal &&
                strcmp(profiled->out, plain->out) == 0 &&
                strcmp(without_qemu_report(profiled->err), without_qemu_report(plain->err)) == 0,
            "the agent changed the program\n=== without: %s\n=== with: %s", xt_describe(plain),
            xt_describe(profiled));
  return profiled;
}
