/* Sample types whose values cannot be added up over a process's profiles. */
#pragma once

#include <stdbool.h>

/* It tells how things stood at the profile's end, as the live heap does. */
bool xa_type_is_state(const char *type);

/* Go counts it from the start of the process, in a profile that has no duration. */
bool xa_type_may_be_cumulative(const char *type);
