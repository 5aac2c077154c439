/* Stored windows behind the paths, names and conventions of Go's net/http/pprof. */
#include <string.h>

#include "base/clock.h"
#include "sidecar/merge/merge.h"
#include "sidecar/routes/query.h"
#include "sidecar/routes/routes.h"

enum { MOST_SECONDS = 3600, MOST_SERVICES_NAMED = 8 };

struct type {
  const char *name, *unit;
};

static const struct kind {
  const char *name;
  struct type count, amount, period;
  const char *setting; /* That makes the agent record it. */
  bool is_memory, shows_live;
} kinds[] = {
    {"heap",
     {"alloc_objects", "count"},
     {"alloc_space", "bytes"},
     {"space", "bytes"},
     "PROFILING_ALLOCATION_ENABLED",
     .is_memory = true,
     .shows_live = true},
    {"allocs",
     {"alloc_objects", "count"},
     {"alloc_space", "bytes"},
     {"space", "bytes"},
     "PROFILING_ALLOCATION_ENABLED",
     .is_memory = true},
    {"profile",
     {"samples", "count"},
     {"cpu", "nanoseconds"},
     {"cpu", "nanoseconds"},
     "PROFILING_CPU_ENABLED",
     .is_memory = false},
    {"wall",
     {"calls", "count"},
     {"wall", "nanoseconds"},
     {"wall", "nanoseconds"},
     "PROFILING_LATENCY_ENABLED",
     .is_memory = false},
};

struct job {
  struct xa_services *services;
  const struct kind *kind;
  struct xa_selection selection;
  int64_t seconds;
  struct xa_windows current;         /* The last window of each running process, */
  struct xa_windows live, live_then; /* and those with a live heap, now and before the wait. */
  struct xa_windows chosen;
  struct xa_profile *profile;
  struct xa_fault fault;
};

/* Collects the different names, each with its NUL. */
static bool note_service(void *context, const struct xa_sender *sender) {
  struct xa_buffer *names = context;
  size_t length = strlen(sender->identity.service);
  size_t count = 0;
  for (size_t at = 0; at < names->size; at += strlen(names->data + at) + 1, count++) {
    if (strcmp(names->data + at, sender->identity.service) == 0) return true;
  }
  return xa_buffer_append(names, sender->identity.service, length + 1) &&
         count + 1 < MOST_SERVICES_NAMED;
}

static bool check_for_one_service(struct job *job) {
  struct xa_buffer names = {0};
  bool ok = xa_catalog_processes(job->services->store, &job->selection, note_service, &names,
                                 &job->fault);
  if (ok && names.failed) {
    ok = xa_fail_for_memory(&job->fault);
  } else if (ok && names.size == 0) {
    ok = xa_fail(&job->fault, XA_NOT_FOUND, "no profile that matches has been uploaded yet");
  } else if (ok && strlen(names.data) + 1 < names.size) {
    for (size_t i = 0; i + 1 < names.size; i++) {
      if (!names.data[i]) names.data[i] = ' ';
    }
    ok = xa_fail(&job->fault, XA_BAD_REQUEST, "add ?service=NAME, one of: %s", names.data);
  }
  xa_buffer_free(&names);
  return ok;
}

static bool choose_current(struct job *job, struct xa_windows *windows, const char *type) {
  return xa_windows_choose_current(windows, job->services->store, &job->selection, type,
                                   &job->fault);
}

static bool choose_live(struct job *job, struct xa_windows *windows) {
  return !job->kind->is_memory || choose_current(job, windows, "inuse_space");
}

static bool choose(struct job *job, const struct xa_selection *selection) {
  return xa_windows_choose(&job->chosen, job->services->store, selection, job->kind->amount.name,
                           &job->fault);
}

/* Takes the windows that arrive meanwhile, so back-to-back scrapes never count one twice. */
static bool wait_for_windows(struct job *job) {
  struct xa_store *store = job->services->store;
  int64_t deadline_ns = xa_monotonic_ns() + job->seconds * XA_SECOND;
  struct xa_census census;
  if (!xa_catalog_count(store, &job->selection, &census, &job->fault)) return false;
  job->selection.up_to_id = census.newest_id;
  if (!choose_live(job, &job->live_then)) return false;
  job->selection.up_to_id = 0;
  if (!xa_store_sleep(store, deadline_ns)) {
    return xa_fail(&job->fault, XA_UNAVAILABLE, "the server is stopping");
  }
  struct xa_selection since = job->selection;
  since.after_id = census.newest_id;
  return choose(job, &since);
}

static bool declare(struct job *job) {
  const struct kind *kind = job->kind;
  struct xa_profile *profile = job->profile = xa_profile_new();
  if (!profile) return xa_fail_for_memory(&job->fault);
  xa_profile_add_type(profile, kind->count.name, kind->count.unit);
  xa_profile_add_type(profile, kind->amount.name, kind->amount.unit);
  if (job->live.count > 0) { /* Zeros would claim that nothing is in use. */
    xa_profile_add_type(profile, "inuse_objects", "count");
    xa_profile_add_type(profile, "inuse_space", "bytes");
  }
  if (!kind->shows_live)
    profile->default_sample_type = xa_profile_intern(profile, kind->amount.name);
  profile->period_type = (struct xa_value_type){xa_profile_intern(profile, kind->period.name),
                                                xa_profile_intern(profile, kind->period.unit)};
  profile->period = 1;
  return true;
}

static bool fold(struct job *job, const struct xa_windows *windows, enum xa_measure measure,
                 int sign) {
  return xa_windows_fold(windows, job->services->store, job->profile, measure, sign, &job->fault);
}

static bool add_events(struct job *job) {
  bool has_range = job->selection.from_ns || job->selection.to_ns;
  if (!job->seconds && !has_range && job->kind->is_memory) {
    job->profile->time_ns = job->current.items[0].end_ns; /* With no duration: not a rate. */
    return xa_ledger_add_allocations(&job->services->ledger, job->services->store, &job->current,
                                     job->selection.limit, job->profile, &job->fault);
  }
  if (!job->seconds && has_range && !choose(job, &job->selection)) return false;
  const struct xa_windows *windows = job->seconds || has_range ? &job->chosen : &job->current;
  xa_windows_describe(windows, job->profile);
  if (windows->count == 0) {
    job->profile->duration_ns = job->seconds * XA_SECOND;
    job->profile->time_ns = xa_unix_ns() - job->profile->duration_ns;
    xa_profile_add_comment(job->profile,
                           "No upload came in that time: wait for PROFILING_UPLOAD_PERIOD or more, "
                           "or leave out seconds for the newest window.");
  }
  return fold(job, windows, XA_MEASURE_EVENTS, 1);
}

static bool run(struct job *job) {
  if (!check_for_one_service(job) || !choose_current(job, &job->current, job->kind->amount.name)) {
    return false;
  }
  if (job->current.count == 0) {
    return xa_fail(&job->fault, XA_NOT_FOUND, "the uploads that match hold no %s: see %s",
                   job->kind->amount.name, job->kind->setting);
  }
  return (!job->seconds || wait_for_windows(job)) && choose_live(job, &job->live) && declare(job) &&
         add_events(job) && fold(job, &job->live, XA_MEASURE_STATE, 1) &&
         fold(job, &job->live_then, XA_MEASURE_STATE, -1) &&
         (!job->profile->ran_out_of_memory || xa_fail_for_memory(&job->fault));
}

static bool read_request(const struct xa_incoming *request, struct job *job) {
  for (size_t i = 0; i < XA_LENGTH(kinds); i++) {
    if (strcmp(request->rest, kinds[i].name) == 0) job->kind = &kinds[i];
  }
  if (!job->kind) {
    xa_fail(&job->fault, XA_NOT_FOUND, "the profiles here are heap, allocs, profile and wall");
    return false;
  }
  return xa_query_selection(request, &job->selection, &job->fault) &&
         xa_incoming_count(request, "seconds", MOST_SECONDS, &job->seconds, &job->fault) &&
         (!job->seconds || !(job->selection.from_ns || job->selection.to_ns) ||
          xa_fail(&job->fault, XA_BAD_REQUEST, "give seconds or a range, not both"));
}

static void serve_profile(struct xa_incoming *request) {
  struct job job = {.services = request->context, .selection.limit = XA_USUAL_WINDOW_LIMIT};
  if (read_request(request, &job) && run(&job)) {
    xa_respond_profile(request, job.profile, job.kind->name);
  } else {
    struct xa_buffer text = {0};
    xa_buffer_printf(&text, "%s\n", job.fault.text);
    xa_respond(request, "text/plain; charset=utf-8", &text);
    xa_respond_header(request, "X-Go-Pprof", "1"); /* Has pprof print the text. */
    request->status = job.fault.status;
  }
  xa_profile_free(job.profile);
  xa_windows_free(&job.current);
  xa_windows_free(&job.live);
  xa_windows_free(&job.live_then);
  xa_windows_free(&job.chosen);
}

/* pprof asks here about addresses that have no name, and gives up unless it gets an answer. */
static void know_no_symbols(struct xa_incoming *request) {
  static const char answer[] = "num_symbols: 0\n";
  xa_respond_static(request, "text/plain; charset=utf-8", answer, sizeof answer - 1);
}

const struct xa_route xa_debug_pprof_routes[] = {
    {.method = "POST", .path = "/debug/pprof/symbol", .handle = know_no_symbols},
    {.method = "GET", .path = "/debug/pprof/*", .handle = serve_profile},
    {0},
};
