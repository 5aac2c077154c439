#include "tests/support/environment.h"

#include <string.h>

static bool same_name(const char *a, const char *b) {
  size_t length = strcspn(a, "=");
  return length == strcspn(b, "=") && memcmp(a, b, length) == 0;
}

/* Keeps the last entry of each name, if that has a value. */
static const char *const *resolve(const char *const *entries) {
  const char *const *resolved = xt_join(NULL, NULL);
  for (; *entries; entries++) {
    bool keep = strchr(*entries, '=') != NULL;
    for (const char *const *later = entries + 1; keep && *later; later++) {
      keep = !same_name(*entries, *later);
    }
    if (keep) resolved = xt_join(resolved, XT_LIST(*entries));
  }
  return resolved;
}

const char *xt_environment_get(const char *const *environment, const char *name) {
  for (; *environment; environment++) {
    if (!same_name(*environment, name)) continue;
    const char *value = *environment + strlen(name) + 1;
    return *value ? value : NULL;
  }
  return NULL;
}

static bool names_a_destination(const char *const *environment) {
  static const char *const NAMES[] = {
      "PROFILING_OUTPUT_DIR", "DD_PROFILING_OUTPUT_DIR", "PROFILING_URL",    "DD_PROFILING_URL",
      "DD_TRACE_AGENT_URL",   "DD_TRACE_AGENT_PORT",     "PROFILING_CONFIG",
  };
  for (size_t i = 0; i < XA_LENGTH(NAMES); i++) {
    if (xt_environment_get(environment, NAMES[i])) return true;
  }
  return false;
}

const char *const *xt_environment(const struct xt_command *command, const struct xt_run *run) {
  const char *const *defaults = XT_LIST(
      xt_format("PATH=%s", XT_SYSTEM_PATH), xt_format("HOME=%s", run->directory),
      xt_format("TMPDIR=%s", run->directory), xt_format("PROFILING_OUTPUT_DIR=%s", xt_temp_dir()));
  const char *const *environment = resolve(xt_join(defaults, command->env));
  cr_assert(names_a_destination(environment), "%s has no destination for profiles", run->program);
  if (!command->preload) return environment;

  const char *others = xt_environment_get(environment, "LD_PRELOAD");
  const char *preload = xt_format("LD_PRELOAD=%s%s%s", xt_path("agent/link/lib/libxray_agent.so.1"),
                                  others ? ":" : "", others ? others : "");
  return resolve(xt_join(environment, XT_LIST(preload)));
}
