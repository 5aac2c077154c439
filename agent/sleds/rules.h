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
  struct xa_ruling *rulings; /* By address. */
  size_t count, capacity;
};

/* Reads the module's file, if any glob is set; false if it cannot.
 * Context: where files may be opened. */
bool xa_rules_read(struct xa_rules *rules, const struct xa_module *module,
                   const struct xa_settings *settings);

/* Context: any. */
enum xa_rule xa_rules_find(const struct xa_rules *rules, uintptr_t function);

void xa_rules_free(struct xa_rules *rules);
