/* xray_agent.h. Every call goes through the table of the copy that profiles the process. */
#include <errno.h>
#include <xray_agent.h>

#include "agent/calls/calls.h"
#include "agent/copies.h"
#include "agent/features.h"
#include "agent/guard.h"
#include "agent/labels/labels.h"
#include "agent/runtime/crew/crew.h"
#include "agent/runtime/pause.h"
#include "agent/services.h"
#include "agent/threads/threads.h"
#include "base/version.h"

/* Copies of different versions meet here: add to the end only, and check `size` before using it. */
struct api {
  size_t size;
  void (*register_sleds)(const void *begin, const void *end);
  int (*flush)(void);
  void (*set_paused)(bool paused);
  int (*set_label)(const char *key, const char *value);
  xray_agent_labels (*save_labels)(void);
  void (*restore_labels)(xray_agent_labels labels);
  void (*set_span)(uint64_t span_id, uint64_t root_span_id);
};

/* False if the agent is off, or if the caller has interrupted it. */
static bool enter(void) {
  xa_runtime_poll_delay();
  if (xa_guard_is_held() || !xa_crew_is_here()) return false;
  xa_guard_enter();
  return true;
}

static int flush(void) {
  if (!enter()) return -ENOTSUP;
  int saved_errno = errno;
  int result = xa_crew_flush();
  errno = saved_errno;
  xa_guard_leave();
  return result;
}

static void set_paused(bool paused) {
  if (!enter()) return;
  int saved_errno = errno;
  xa_pause_set(XA_PAUSE_ASKED, paused);
  errno = saved_errno;
  xa_guard_leave();
}

static xray_agent_labels save_labels(void) {
  return xa_thread_context.labels;
}

static void restore_labels(xray_agent_labels labels) {
  xa_label_set set = labels <= UINT16_MAX ? (xa_label_set)labels : 0;
  if (set == xa_thread_context.labels) return;
  xa_thread_context.labels = set;
  if (xa_guard_is_held() || !xa_threads_adopt()) return;
  xa_guard_enter();
  XA_FEATURES_RUN(labels_changed);
  xa_guard_leave();
}

static int set_label(const char *key, const char *value) {
  xa_label_set set = xa_thread_context.labels;
  int result = xa_labels_change(&set, key, value);
  restore_labels(set);
  return result;
}

/* A CPU sample that falls in between gets no span, rather than one of another trace. */
static void set_span(uint64_t span_id, uint64_t root_span_id) {
  xa_thread_context.span_id = 0;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  xa_thread_context.root_span_id = root_span_id;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  xa_thread_context.span_id = span_id;
}

__attribute__((used)) const struct api xa_api = {
    .size = sizeof(struct api),
    .register_sleds = xa_calls_register_sleds,
    .flush = flush,
    .set_paused = set_paused,
    .set_label = set_label,
    .save_labels = save_labels,
    .restore_labels = restore_labels,
    .set_span = set_span,
};
XA_COPIES_PUBLISH(xa_api);

/* A constructor of the host's may call before ours has run. */
static const struct api *api(void) {
  if (XA_LIKELY(xa_runtime_start())) return &xa_api;
  const struct api *other = xa_copies_other_table();
  return other ? other : &xa_api;
}

/* For the start object of each module that was linked with -lxray_agent. */
XA_EXPORT void xray_agent_start(const void *sleds_begin, const void *sleds_end) {
  api()->register_sleds(sleds_begin, sleds_end);
}

const char *xray_agent_version(void) {
  return XA_VERSION;
}

int xray_agent_flush(void) {
  return api()->flush();
}

void xray_agent_pause(void) {
  api()->set_paused(true);
}

void xray_agent_resume(void) {
  api()->set_paused(false);
}

int xray_agent_set_label(const char *key, const char *value) {
  return api()->set_label(key, value);
}

void xray_agent_clear_labels(void) {
  api()->restore_labels(0);
}

xray_agent_labels xray_agent_save_labels(void) {
  return api()->save_labels();
}

void xray_agent_restore_labels(xray_agent_labels labels) {
  api()->restore_labels(labels);
}

void xray_agent_set_span(uint64_t span_id, uint64_t local_root_span_id) {
  api()->set_span(span_id, local_root_span_id);
}
