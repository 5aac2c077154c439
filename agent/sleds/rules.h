/* Which of a module's functions PROFILING_FUNCTIONS_TIMED and _IGNORED name. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "agent/modules/modules.h"
#include "agent/sleds/functions.h"

struct xa_settings;

/* Start from {0}. */
struct xa_rules {
  struct xa_ruling *rulings; /* By offset. */
  size_t count, capacity;
};

/* Reads the module's file, if any glob is set; false if it cannot.
 * Context: where files may be opened. */
bool xa_rules_read(struct xa_rules *rules, const struct xa_module *module,
                   const struct xa_settings *settings);

/* Context, for these two: any. `offset` is from the module's start, and `settings` may be NULL. */
enum xa_rule xa_rules_find(const struct xa_rules *rules, uintptr_t offset);
bool xa_rules_exist(const struct xa_settings *settings);

void xa_rules_free(struct xa_rules *rules);
