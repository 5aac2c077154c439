/* All objects: one for each file that is or was loaded, or more while it is loaded more than once.
 * A file that comes back gets its old object wherever it lands, so reloading costs no memory. */
#pragma once

#include "agent/sleds/object.h"

/* Context, for these two: any. No lock. */
struct xa_object *xa_catalog_newest(void);
struct xa_object *xa_catalog_find(const struct xa_module *module);

/* The object of a module that is loaded now, marked so; NULL without memory.
 * Context: the sleds' lock. No malloc. */
struct xa_object *xa_catalog_admit(const struct xa_module *module);
