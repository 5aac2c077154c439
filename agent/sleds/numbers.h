/* The numbers of objects in Clang's XRay API. The executable is 0. A library's number is given out
 * again only when no fresh one is left, as a handler may keep data by id. */
#pragma once

#include <stdint.h>

#include "agent/sleds/object.h"

/* Context, for these two: the sleds' lock. Both may be repeated. */
void xa_number_take(struct xa_object *object);
void xa_number_release(const struct xa_object *object);

/* Context, for these two: any. No lock. */

/* NULL if no open object has it. */
struct xa_object *xa_number_owner(int32_t number);

/* One more than the highest that was ever taken. */
size_t xa_numbers_end(void);
