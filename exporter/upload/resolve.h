/* Which collector the settings name. */
#pragma once

#include "exporter/backends/destination.h"

/* False if nothing is to be uploaded. Warns of each address that it cannot use. Connects to
 * nothing. The destination borrows from `settings`; free it with xa_destination_free(). */
bool xa_resolve_destination(const struct xa_settings *settings, struct xa_destination *destination);
