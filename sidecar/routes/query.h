/* What the routes that read profiles have in common. */
#pragma once

#include "sidecar/http/incoming.h"
#include "sidecar/store/catalog.h"

/* Reads the parameters service, env, version, host, runtime_id, pid, process, type, from, to, after
 * and limit. Fields whose parameter is absent or empty are left alone. */
bool xa_query_selection(const struct xa_incoming *request, struct xa_selection *selection,
                        struct xa_fault *fault);

/* Answers with gzipped pprof, to be saved as NAME.pb.gz. The second takes the buffer's bytes. */
void xa_respond_profile(struct xa_incoming *request, const struct xa_profile *profile,
                        const char *name);
void xa_respond_pprof(struct xa_incoming *request, struct xa_buffer *gzipped, const char *name);
