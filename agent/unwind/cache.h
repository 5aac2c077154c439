/* Rules that have been worked out, by call site. The key names the module's record rather than an
 * address, so dlclose cannot make an entry wrong.
 * Context: any. Nobody waits: a busy entry is a miss, or is not stored. */
#pragma once

#include <stdbool.h>

#include "agent/modules/modules.h"
#include "agent/unwind/rule.h"

/* `site` is in a module. A miss may spoil `rule`. */
bool xa_rule_cache_find(xa_frame site, struct xa_rule *rule);
void xa_rule_cache_store(xa_frame site, const struct xa_rule *rule);
