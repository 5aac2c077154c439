/* Chooses stored windows by the index alone, and adds them up. */
#pragma once

#include "sidecar/merge/fold.h"
#include "sidecar/store/catalog.h"

/* Start from {0}. Oldest first. */
struct xa_windows {
  struct xa_window_ref {
    int64_t id, process, start_ns, end_ns;
    bool has_losses;
    uint64_t series; /* Not 0 if it counts from its process's start. A later one of it says more. */
  } *items;
  size_t count, capacity;
  size_t left_out; /* Older ones, by the selection's limit. */
};

/* Each of these adds to `windows` only profiles that offer `type`; any, if it is NULL. */

/* The chosen windows. */
bool xa_windows_choose(struct xa_windows *windows, struct xa_store *store,
                       const struct xa_selection *selection, const char *type,
                       struct xa_fault *fault);

/* The last chosen window of each process that was still running when the newest one ended: it had
 * not said that it was exiting, and its next window was not overdue. If none was, the newest. */
bool xa_windows_choose_current(struct xa_windows *windows, struct xa_store *store,
                               const struct xa_selection *selection, const char *type,
                               struct xa_fault *fault);

/* See xa_fold(). Folding events also widens the profile's time to cover the windows. */
bool xa_windows_fold(const struct xa_windows *windows, struct xa_store *store,
                     struct xa_profile *to, enum xa_measure measure, int sign,
                     struct xa_fault *fault);

/* What a sum rests on, for its comments to say. Start from {0}. */
struct xa_coverage {
  size_t count, left_out, with_losses;
};

void xa_coverage_add(struct xa_coverage *coverage, const struct xa_windows *windows);
void xa_coverage_describe(const struct xa_coverage *coverage, struct xa_profile *profile);

/* Both at once. */
void xa_windows_describe(const struct xa_windows *windows, struct xa_profile *profile);

void xa_windows_free(struct xa_windows *windows);
