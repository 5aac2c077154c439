#include "agent/sleds/rules.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "agent/symbols/module_file.h"
#include "base/log.h"
#include "base/memory.h"
#include "settings/settings.h"

struct xa_ruling {
  uintptr_t offset;
  enum xa_rule rule;
};

struct reading {
  struct xa_rules *rules;
  const struct xa_settings *settings;
  uintptr_t module_start;
};

static bool matches_any(char *const *globs, const char *name, const char *bare_name) {
  for (; *globs; globs++) {
    if (fnmatch(*globs, name, 0) == 0 || fnmatch(*globs, bare_name, 0) == 0) return true;
  }
  return false;
}

static void judge(void *context, uintptr_t address, const char *name, const char *bare_name) {
  const struct reading *reading = context;
  struct xa_rules *rules = reading->rules;
  bool is_ignored = matches_any(reading->settings->functions_ignored, name, bare_name);
  if (!is_ignored && !matches_any(reading->settings->functions_timed, name, bare_name)) return;
  if (!XA_RESERVE(rules->rulings, rules->capacity, rules->count + 1)) {
    XA_WARN_ONCE("PROFILING_FUNCTIONS_* name more functions than PROFILING_MEMORY_LIMIT allows");
    return;
  }
  rules->rulings[rules->count++] = (struct xa_ruling){address - reading->module_start,
                                                      is_ignored ? XA_RULE_IGNORED : XA_RULE_TIMED};
}

/* Among a function's aliases, one that is ignored comes first, and wins. */
static int by_offset(const void *left, const void *right) {
  const struct xa_ruling *a = left, *b = right;
  if (a->offset != b->offset) return a->offset < b->offset ? -1 : 1;
  return (b->rule == XA_RULE_IGNORED) - (a->rule == XA_RULE_IGNORED);
}

bool xa_rules_exist(const struct xa_settings *settings) {
  return settings && (*settings->functions_timed || *settings->functions_ignored);
}

bool xa_rules_read(struct xa_rules *rules, const struct xa_module *module,
                   const struct xa_settings *settings) {
  if (!xa_rules_exist(settings)) return true;
  struct reading reading = {rules, settings, module->start};
  if (!xa_module_each_function(module, judge, &reading)) return false;
  if (rules->count > 0) qsort(rules->rulings, rules->count, sizeof *rules->rulings, by_offset);
  return true;
}

enum xa_rule xa_rules_find(const struct xa_rules *rules, uintptr_t offset) {
  size_t low = 0, high = rules->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (rules->rulings[middle].offset < offset) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  bool is_named = low < rules->count && rules->rulings[low].offset == offset;
  return is_named ? rules->rulings[low].rule : XA_RULE_GOVERNED;
}

void xa_rules_free(struct xa_rules *rules) {
  xa_free(rules->rulings);
  *rules = (struct xa_rules){0};
}
