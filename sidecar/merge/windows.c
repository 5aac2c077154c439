#include "sidecar/merge/windows.h"

#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "exporter/profile/measures.h"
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

static bool has_losses(const struct xa_summary *summary) {
  for (size_t i = 0; i < summary->health_count; i++) {
    const struct xa_reading *reading = &summary->health[i];
    bool is_loss = strncmp(reading->key, XA_KEY_LOST_PREFIX, strlen(XA_KEY_LOST_PREFIX)) == 0;
    if (is_loss && reading->value > 0) return true;
  }
  return false;
}

static uint64_t series_of(const struct xa_entry *entry) {
  const char *type = entry->summary.total_count > 0 ? entry->summary.totals[0].type : "";
  if (entry->end_ns != entry->start_ns || !xa_type_may_be_cumulative(type)) return 0;
  return xa_hash_bytes((uint64_t)entry->process, type, strlen(type)) | 1;
}

static struct xa_window_ref window_of(const struct xa_entry *entry) {
  return (struct xa_window_ref){
      entry->id,       entry->process, entry->start_ns, entry->end_ns, has_losses(&entry->summary),
      series_of(entry)};
}

static void drop_series(struct xa_windows *windows, uint64_t series) {
  size_t kept = 0;
  for (size_t i = 0; i < windows->count; i++) {
    if (windows->items[i].series != series) windows->items[kept++] = windows->items[i];
  }
  windows->count = kept;
}

static bool keep_if_wanted(void *context, const struct xa_entry *entry) {
  struct search *search = context;
  if (!is_wanted(search, entry)) return true;
  struct xa_window_ref window = window_of(entry);
  if (window.series) drop_series(search->windows, window.series);
  return keep(search, window);
}

static void keep_newest(struct xa_windows *windows, size_t limit) {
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
  keep_newest(windows, selection->limit);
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

/* One sender's fast clock must not make all the others look overdue. */
static int64_t present(const struct search *search) {
  return XA_MIN(search->newest.end_ns, xa_unix_ns());
}

static bool keep_if_running(void *context, const struct xa_sender *sender) {
  struct search *search = context;
  /* No window is longer than all of a process's together, so most are ruled out unread. */
  if ((present(search) - sender->end_ns - GRACE) / 2 > sender->end_ns - sender->start_ns) {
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
  bool is_overdue = present(search) - search->last.end_ns - GRACE - period > period / 2;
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

void xa_coverage_add(struct xa_coverage *coverage, const struct xa_windows *windows) {
  coverage->count += windows->count;
  coverage->left_out += windows->left_out;
  for (size_t i = 0; i < windows->count; i++) coverage->with_losses += windows->items[i].has_losses;
}

void xa_coverage_describe(const struct xa_coverage *coverage, struct xa_profile *profile) {
  xa_profile_add_comment(profile, "windows=%zu", coverage->count);
  if (coverage->with_losses > 0) {
    xa_profile_add_comment(profile, "windows_with_losses=%zu", coverage->with_losses);
  }
  if (coverage->left_out > 0) {
    xa_profile_add_comment(profile, "windows_left_out=%zu", coverage->left_out);
    xa_profile_add_comment(profile, "Not complete: raise limit= in the URL for older windows.");
  }
}

void xa_windows_describe(const struct xa_windows *windows, struct xa_profile *profile) {
  struct xa_coverage coverage = {0};
  xa_coverage_add(&coverage, windows);
  xa_coverage_describe(&coverage, profile);
}

void xa_windows_free(struct xa_windows *windows) {
  xa_free(windows->items);
  *windows = (struct xa_windows){0};
}
