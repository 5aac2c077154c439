#include "agent/runtime/crew/exporter.h"

#include <errno.h>

#include "agent/runtime/crew/futex.h"
#include "agent/runtime/crew/private_files.h"
#include "agent/runtime/crew/report.h"
#include "base/clock.h"
#include "base/log.h"
#include "exporter/upload/uploader.h"

/* Uploads end this long before the host stops waiting, so that it leaves no transfer running. */
#define WINDING_UP (200 * XA_MILLISECOND)

/* How long a flush may keep the thread from its other duties. */
#define FLUSH_SLICE (50 * XA_MILLISECOND)

static void run(void);

struct xa_worker xa_exporter = {.name = "xray-exporter", .run = run};

static const struct xa_settings *settings;
static struct xa_uploader *uploader;

/* Flushes are numbered. One window serves all that were asked for before it closed. */
static struct {
  _Atomic uint32_t flushes_asked, flushes_answered, last_flush_delivered;
  _Atomic int64_t finish_by_ns; /* 0 until the process exits. */
  _Atomic uint32_t finished;
} requests;

/* The thread's own. It lasts from one of its lives to the next. */
static struct {
  int64_t window_due_ns;
  uint32_t flushes_collected;
  bool flush_failed;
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

/* Returns when to come back. */
static int64_t serve_flush(void) {
  if (work.flushes_collected == atomic_load(&requests.flushes_answered)) {
    work.flushes_collected = atomic_load(&requests.flushes_asked);
    work.flush_failed = false;
    export_window(false);
    work.window_due_ns = xa_monotonic_ns() + settings->upload_period_ns;
  }
  int64_t slice_end_ns = xa_monotonic_ns() + FLUSH_SLICE;
  bool drained = xa_uploader_drain(uploader, slice_end_ns);
  count_losses();
  if (!drained && xa_monotonic_ns() >= slice_end_ns) return 0;

  if (drained && !work.flush_failed) {
    atomic_store(&requests.last_flush_delivered, work.flushes_collected);
  }
  atomic_store(&requests.flushes_answered, work.flushes_collected);
  xa_futex_wake(&requests.flushes_answered);
  return 0;
}

static void finish(int64_t deadline_ns) {
  export_window(true);
  xa_uploader_drain(uploader, deadline_ns - WINDING_UP);
  xa_uploader_suspend(uploader);
  atomic_store(&requests.finished, true);
  xa_futex_wake(&requests.finished);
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
  if (atomic_load(&requests.flushes_asked) != atomic_load(&requests.flushes_answered)) {
    return serve_flush();
  }
  int64_t pump_due_ns = xa_uploader_pump(uploader);
  count_losses();
  return XA_MIN(pump_due_ns, work.window_due_ns);
}

static void run(void) {
  xa_private_files_enter();
  if (uploader_is_inherited) xa_uploader_reset_in_child(uploader);
  uploader_is_inherited = false;
  while (!xa_worker_is_stopping(&xa_exporter)) xa_worker_sleep(&xa_exporter, take_turn());
  if (!atomic_load(&requests.finished)) xa_uploader_suspend(uploader);
}

bool xa_exporter_prepare(const struct xa_settings *lasting_settings, void (*after_load)(void)) {
  settings = lasting_settings;
  uploader = xa_uploader_new(settings, after_load);
  return uploader != NULL;
}

void xa_exporter_begin(void) {
  work = (__typeof__(work)){.window_due_ns = xa_report_begin() + settings->upload_period_ns};
}

int xa_exporter_flush(void) {
  int64_t deadline_ns = xa_monotonic_ns() + settings->upload_timeout_ns;
  uint32_t number = atomic_fetch_add(&requests.flushes_asked, 1) + 1;
  xa_worker_wake(&xa_exporter);
  for (;;) {
    uint32_t answered = atomic_load(&requests.flushes_answered);
    if (has_reached(answered, number)) break;
    if (xa_monotonic_ns() >= deadline_ns) return -ETIMEDOUT;
    xa_futex_wait(&requests.flushes_answered, answered, deadline_ns);
  }
  return has_reached(atomic_load(&requests.last_flush_delivered), number) ? 0 : -EIO;
}

bool xa_exporter_finish(int64_t deadline_ns) {
  /* The first caller's deadline holds for all. */
  int64_t earlier_ns = 0;
  if (!atomic_compare_exchange_strong(&requests.finish_by_ns, &earlier_ns, deadline_ns)) {
    deadline_ns = earlier_ns;
  }
  xa_worker_wake(&xa_exporter);
  while (!atomic_load(&requests.finished) && xa_monotonic_ns() < deadline_ns) {
    xa_futex_wait(&requests.finished, false, deadline_ns);
  }
  return atomic_load(&requests.finished);
}

void xa_exporter_after_fork_in_child(void) {
  xa_worker_forget(&xa_exporter);
  requests = (__typeof__(requests)){0};
  /* Freeing the parent's queue is left to the thread, which a child that only execs never has. */
  uploader_is_inherited = true;
}
