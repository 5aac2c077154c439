#include "sidecar/merge/windows.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "exporter/profile/names.h"

/* How late an upload may be, beyond half a period, before its process is taken for dead. */
#define GRACE (2 * XA_SECOND)

struct search {
  struct xa_store *store;
  struct xa_selection selection;
  const char *type;
  struct xa_windows *windows;
  struct xa_fault *fault;
  bool failed;

  struct xa_window_ref newest, last; /* Of all processes, and of the one in hand. */
  bool is_exiting;
};

static bool keep(struct search *search, struct xa_window_ref window) {
  struct xa_windows *windows = search->windows;
  if (XA_RESERVE(windows->items, windows->capacity, windows->count + 1)) {
    windows->items[windows->count++] = window;
  } else {
    search->failed = !xa_fail_for_memory(search->fault);
  }
  return !search->failed;
}

static bool is_wanted(const struct search *search, const struct xa_entry *entry) {
  return !search->type || xa_offers(&entry->summary, search->type);
}

static struct xa_window_ref window_of(const struct xa_entry *entry) {
  return (struct xa_window_ref){entry->id, entry->process, entry->start_ns, entry->end_ns};
}

static bool keep_if_wanted(void *search, const struct xa_entry *entry) {
  return !is_wanted(search, entry) || keep(search, window_of(entry));
}

void xa_windows_limit(struct xa_windows *windows, size_t limit) {
  if (limit == 0 || windows->count <= limit) return;
  size_t excess = windows->count - limit;
  memmove(windows->items, windows->items + excess, limit * sizeof *windows->items);
  windows->left_out += excess;
  windows->count = limit;
}

bool xa_windows_choose(struct xa_windows *windows, struct xa_store *store,
                       const struct xa_selection *selection, const char *type,
                       struct xa_fault *fault) {
  struct search search = {
      .selection = *selection, .type = type, .windows = windows, .fault = fault};
  search.selection.limit = 0; /* It counts only those of the type. */
  if (!xa_catalog_list(store, &search.selection, keep_if_wanted, &search, fault)) return false;
  xa_windows_limit(windows, selection->limit);
  return !search.failed;
}

static bool note_last(void *context, const struct xa_entry *entry) {
  struct search *search = context;
  if (is_wanted(search, entry)) {
    search->last = window_of(entry);
    search->is_exiting = xa_summary_reading(&entry->summary, XA_KEY_EXITING) != NULL;
  }
  return true;
}

static bool keep_if_running(void *context, const struct xa_sender *sender) {
  struct search *search = context;
  /* No window is longer than all of a process's together, so most are ruled out unread. */
  if ((search->newest.end_ns - sender->end_ns - GRACE) / 2 > sender->end_ns - sender->start_ns) {
    return true;
  }
  struct xa_selection selection = search->selection;
  selection.process = sender->id;
  selection.limit = XA_MOST_ATTACHMENTS; /* Its last upload, which may hold several profiles. */
  search->last = (struct xa_window_ref){0};
  search->failed = !xa_catalog_list(search->store, &selection, note_last, search, search->fault);
  if (search->failed || !search->last.id) return !search->failed;

  if (!search->newest.id) search->newest = search->last;
  int64_t period = search->last.end_ns - search->last.start_ns;
  bool is_overdue = search->newest.end_ns - search->last.end_ns - GRACE - period > period / 2;
  return search->is_exiting || is_overdue || keep(search, search->last);
}

bool xa_windows_choose_current(struct xa_windows *windows, struct xa_store *store,
                               const struct xa_selection *selection, const char *type,
                               struct xa_fault *fault) {
  struct search search = {
      .store = store, .selection = *selection, .type = type, .windows = windows, .fault = fault};
  if (!xa_catalog_processes(store, selection, keep_if_running, &search, fault)) return false;
  if (windows->count == 0 && search.newest.id) keep(&search, search.newest);
  return !search.failed;
}

static void widen(struct xa_profile *profile, const struct xa_window_ref *window) {
  int64_t end_ns = XA_MAX(profile->time_ns + profile->duration_ns, window->end_ns);
  if (!profile->time_ns || window->start_ns < profile->time_ns) profile->time_ns = window->start_ns;
  profile->duration_ns = end_ns - profile->time_ns;
}

bool xa_windows_fold(const struct xa_windows *windows, struct xa_store *store,
                     struct xa_profile *to, enum xa_measure measure, int sign,
                     struct xa_fault *fault) {
  for (size_t i = 0; i < windows->count; i++) {
    struct xa_profile *from = xa_catalog_load(store, windows->items[i].id, fault);
    if (!from) {
      return fault->status == XA_NOT_FOUND &&
             xa_fail(fault, XA_UNAVAILABLE,
                     "retention has just dropped a chosen window; try again");
    }
    bool ok = xa_fold(to, from, measure, sign);
    xa_profile_free(from);
    if (!ok) return xa_fail_for_memory(fault);
    if (measure == XA_MEASURE_EVENTS) widen(to, &windows->items[i]);
  }
  return true;
}

void xa_windows_describe(size_t count, size_t left_out, struct xa_profile *profile) {
  xa_profile_add_comment(profile, "windows=%zu", count);
  if (left_out == 0) return;
  xa_profile_add_comment(profile, "windows_left_out=%zu", left_out);
  xa_profile_add_comment(profile, "Not complete: add limit=%zu to the URL for all the windows.",
                         count + left_out);
}

void xa_windows_free(struct xa_windows *windows) {
  xa_free(windows->items);
  *windows = (struct xa_windows){0};
}
