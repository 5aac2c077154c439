/* Many windows as one profile, with the types that they have. */
#pragma once

#include "sidecar/store/catalog.h"

/* Adding up takes as long as decoding, so a query takes only this many unless it asks for more. */
enum { XA_USUAL_WINDOW_LIMIT = 240 };

/* Events are summed over the chosen windows. The live heap is that of the processes still running
 * at the end. With a type in the selection, the result has only that one.
 * A profile for xa_profile_free(), or NULL; XA_NOT_FOUND if nothing was chosen. */
struct xa_profile *xa_merge(struct xa_store *store, const struct xa_selection *selection,
                            struct xa_fault *fault);
