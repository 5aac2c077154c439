#include "agent/runtime/crew/exporter.h"

#include <errno.h>

#include "agent/runtime/crew/environment.h"
#include "agent/runtime/crew/futex.h"
#include "agent/runtime/crew/private_files.h"
#include "agent/runtime/crew/report.h"
#include "base/clock.h"
#include "base/log.h"
#include "exporter/http/libcurl.h"
#include "exporter/symbols/dwarf/budget.h"
#include "exporter/upload/uploader.h"

/* Uploads end this long before the host stops waiting, so that it leaves no transfer running. */
#define WINDING_UP (200 * XA_MILLISECOND)

/* Of the time that exit waits, this much is kept from the search for lines. */
#define TIME_TO_DELIVER (1100 * XA_MILLISECOND)

/* An upload that is cut short is sent again, though it may have arrived. So it gets this long. */
#define GRACE_BEFORE_STOP (200 * XA_MILLISECOND)

static void run(void);

struct xa_worker xa_exporter = {.name = "xray-exporter", .run = run};

static const struct xa_settings *settings;
static struct xa_uploader *uploader;

/* Flushes are numbered. One window serves all that were asked for before it closed. */
static struct {
  _Atomic uint32_t flushes_asked, flushes_begun, flushes_answered, last_flush_delivered;
  _Atomic int64_t finish_by_ns; /* 0 until the process exits. */
  _Atomic uint32_t finished;
} requests;

/* The thread's own. It lasts from one of its lives to the next. */
static struct {
  int64_t window_due_ns;
  uint32_t flushes_collected;
  bool flush_failed, is_uploading;
  uint64_t lost_profiles; /* Since the last window. */
} work;

static bool uploader_is_inherited;

static bool has_reached(uint32_t number, uint32_t goal) {
  return (int32_t)(number - goal) >= 0;
}

static void count_losses(void) {
  uint64_t lost = xa_uploader_take_losses(uploader);
  work.lost_profiles += lost;
  if (lost) work.flush_failed = true;
}

static void export_window(bool is_last) {
  struct xa_profile *profile = xa_report_make(settings, work.lost_profiles, is_last);
  if (!profile) {
    XA_WARN_ONCE("no memory to make a profile: raise PROFILING_MEMORY_LIMIT");
    work.flush_failed = true;
    return;
  }
  work.lost_profiles = 0;
  xa_uploader_submit(uploader, profile);
  xa_profile_free(profile);
  count_losses();
}

/* Windows keep their beat. If they take longer than the period to make, as much time again is left
 * for the host and the uploads. */
static void export_due_window(void) {
  int64_t began_ns = xa_monotonic_ns();
  export_window(false);
  int64_t now = xa_monotonic_ns();
  work.window_due_ns += settings->upload_period_ns;
  if (work.window_due_ns <= now) {
    work.window_due_ns = now + XA_MAX(settings->upload_period_ns, now - began_ns);
  }
}

static void publish(_Atomic uint32_t *word, uint32_t value) {
  if (atomic_exchange(word, value) != value) xa_futex_wake(word);
}

static bool flush_is_under_way(void) {
  return work.flushes_collected != atomic_load(&requests.flushes_answered);
}

static bool flush_is_waiting(void) {
  return work.flushes_collected != atomic_load(&requests.flushes_asked);
}

static void collect_for_flush(void) {
  if (!flush_is_under_way()) work.flush_failed = false;
  work.flushes_collected = atomic_load(&requests.flushes_asked);
  export_window(false);
  work.window_due_ns = xa_monotonic_ns() + settings->upload_period_ns;
  xa_uploader_retry_now(uploader);
}

/* A flush has its answer once the queue is empty, or waits for a retry. */
static void answer_flush(bool queue_is_empty) {
  publish(&requests.flushes_begun, work.flushes_collected);
  if (work.is_uploading) return;
  if (queue_is_empty && !work.flush_failed) {
    atomic_store(&requests.last_flush_delivered, work.flushes_collected);
  }
  publish(&requests.flushes_answered, work.flushes_collected);
}

/* Returns when to come back. */
static int64_t pump(void) {
  bool may_load = !xa_libcurl_is_loaded();
  if (may_load) xa_environment_hold();
  int64_t due_ns = xa_uploader_pump(uploader);
  if (may_load) xa_environment_release();
  work.is_uploading = due_ns <= xa_monotonic_ns();
  count_losses();
  if (flush_is_under_way()) answer_flush(due_ns == XA_NEVER);
  return due_ns;
}

static void finish(int64_t deadline_ns) {
  export_window(true);
  /* Too late: the host has moved on, and may be shutting the TLS library down. */
  if (xa_monotonic_ns() >= deadline_ns) {
    atomic_store(&requests.finished, true);
    return;
  }
  xa_uploader_retry_now(uploader);
  pump();
  if (work.is_uploading) xa_uploader_drain(uploader, deadline_ns - WINDING_UP);
  xa_uploader_suspend(uploader);
  publish(&requests.finished, true);
}

/* Returns when to come back. */
static int64_t take_turn(void) {
  if (atomic_load(&requests.finished)) return XA_NEVER;
  int64_t finish_by_ns = atomic_load(&requests.finish_by_ns);
  if (finish_by_ns) {
    finish(finish_by_ns);
    return XA_NEVER;
  }
  if (xa_monotonic_ns() >= work.window_due_ns) export_due_window();
  if (flush_is_waiting()) collect_for_flush();
  int64_t pump_due_ns = pump();
  return XA_MIN(pump_due_ns, work.window_due_ns);
}

static void wind_down(void) {
  int64_t deadline_ns = xa_monotonic_ns() + GRACE_BEFORE_STOP;
  while (work.is_uploading && xa_monotonic_ns() < deadline_ns) pump();
  xa_uploader_suspend(uploader);
  work.is_uploading = false;
}

static void run(void) {
  xa_private_files_enter();
  if (uploader_is_inherited) xa_uploader_reset_in_child(uploader);
  uploader_is_inherited = false;
  while (!xa_worker_is_stopping(&xa_exporter)) xa_worker_sleep(&xa_exporter, take_turn());
  if (!atomic_load(&requests.finished)) wind_down();
}

bool xa_exporter_prepare(const struct xa_settings *lasting_settings, void (*after_load)(void)) {
  settings = lasting_settings;
  uploader = xa_uploader_new(settings, after_load);
  return uploader != NULL;
}

void xa_exporter_begin(void) {
  xa_dwarf_start_budget();
  work = (__typeof__(work)){.window_due_ns = xa_report_begin() + settings->upload_period_ns};
}

bool xa_exporter_may_use_tls(void) {
  return xa_uploader_may_use_tls(uploader);
}

static uint32_t ask_for_flush(void) {
  uint32_t number = atomic_fetch_add(&requests.flushes_asked, 1) + 1;
  xa_worker_wake(&xa_exporter);
  return number;
}

/* False if the deadline came first. */
static bool await(_Atomic uint32_t *word, uint32_t goal, int64_t deadline_ns) {
  for (uint32_t seen; !has_reached(seen = atomic_load(word), goal);) {
    if (xa_monotonic_ns() >= deadline_ns) return false;
    xa_futex_wait(word, seen, deadline_ns);
  }
  return true;
}

int xa_exporter_flush(void) {
  int64_t deadline_ns = xa_monotonic_ns() + settings->upload_timeout_ns;
  uint32_t number = ask_for_flush();
  if (!await(&requests.flushes_answered, number, deadline_ns)) return -ETIMEDOUT;
  return has_reached(atomic_load(&requests.last_flush_delivered), number) ? 0 : -EIO;
}

void xa_exporter_begin_flush(int64_t deadline_ns) {
  await(&requests.flushes_begun, ask_for_flush(), deadline_ns);
}

bool xa_exporter_finish(int64_t deadline_ns) {
  /* The first caller's deadline holds for all. */
  int64_t earlier_ns = 0;
  if (!atomic_compare_exchange_strong(&requests.finish_by_ns, &earlier_ns, deadline_ns)) {
    deadline_ns = earlier_ns;
  }
  xa_dwarf_set_curfew(deadline_ns - TIME_TO_DELIVER);
  xa_worker_wake(&xa_exporter);
  return await(&requests.finished, true, deadline_ns);
}

void xa_exporter_after_fork_in_child(void) {
  xa_worker_forget(&xa_exporter);
  requests = (__typeof__(requests)){0};
  /* Freeing the parent's queue is left to the thread, which a child that only execs never has. */
  uploader_is_inherited = true;
}
