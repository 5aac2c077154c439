/* What hooks need of the rest of the agent, each through xa_outside(). Context: any. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "agent/arch/outside.h"

void *xa_outside_map(size_t size);
void xa_outside_unmap(void *pages, size_t size);
void xa_outside_wake_governor(void);
bool xa_outside_call_is_gone(uintptr_t sp, uintptr_t return_address, bool may_guess);
