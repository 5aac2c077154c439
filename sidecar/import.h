/* Profiles that come as files. An inbox serves agents that cannot upload, as when the program's
 * image has no libcurl: they write to it, by PROFILING_OUTPUT_DIR. */
#pragma once

#include "sidecar/routes/routes.h"

bool xa_import_file(struct xa_store *store, const char *path, struct xa_fault *fault);

/* Makes the folder if need be. */
bool xa_inbox_check(const char *folder, struct xa_fault *fault);

/* Stores each *.pb.gz and only then removes it, until the monotonic deadline. One that is not a
 * profile gets `.rejected` added to its name. */
void xa_inbox_empty(struct xa_services *services, const char *folder, int64_t deadline_ns);
