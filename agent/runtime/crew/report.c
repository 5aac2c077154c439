#include "agent/runtime/crew/report.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "agent/features.h"
#include "agent/labels/labels.h"
#include "agent/runtime/crew/log_relay.h"
#include "agent/runtime/crew/worker.h"
#include "agent/runtime/pause.h"
#include "agent/window/window.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/version.h"
#include "exporter/profile/names.h"
#include "exporter/profile/profile.h"
#include "exporter/upload/tags.h"
#include "settings/settings.h"

static char runtime_id[sizeof "00000000-0000-4000-8000-000000000000"];
static uint64_t sequence;
static int64_t opened_ns, opened_unix_ns;

static void open_window(void) {
  opened_ns = xa_monotonic_ns();
  opened_unix_ns = xa_unix_ns();
}

int64_t xa_report_begin(void) {
  runtime_id[0] = '\0';
  sequence = 0;
  xa_labels_take_losses();
  xa_pause_take_history();
  open_window();
  return opened_ns;
}

/* A version 4 UUID. */
static void choose_runtime_id(void) {
  uint64_t bits[2];
  if (getrandom(bits, sizeof bits, GRND_NONBLOCK) != sizeof bits) {
    bits[0] = xa_hash_mix((uint64_t)xa_unix_ns(), (uint64_t)getpid());
    bits[1] = xa_hash_mix(bits[0] + (uint64_t)xa_monotonic_ns(), (uintptr_t)bits);
  }
  snprintf(runtime_id, sizeof runtime_id,
           "%08" PRIx64 "-%04" PRIx64 "-4%03" PRIx64 "-%04" PRIx64 "-%012" PRIx64, bits[0] >> 32,
           bits[0] >> 16 & 0xffff, bits[0] & 0xfff, 0x8000 | bits[1] >> 50, bits[1] << 16 >> 16);
}

static bool note_identity(struct xa_window *window, const struct xa_settings *settings,
                          bool is_last) {
  if (!runtime_id[0]) choose_runtime_id();
  return xa_window_note(window, XA_KEY_SERVICE, "%s", settings->service) &&
         (!settings->env || xa_window_note(window, XA_KEY_ENV, "%s", settings->env)) &&
         (!settings->version || xa_window_note(window, XA_KEY_VERSION, "%s", settings->version)) &&
         xa_window_note(window, XA_KEY_RUNTIME_ID, "%s", runtime_id) &&
         xa_window_note(window, XA_KEY_PROCESS_ID, "%d", getpid()) &&
         xa_window_note(window, XA_KEY_PROFILE_SEQ, "%" PRIu64, sequence) &&
         xa_window_note(window, XA_KEY_AGENT_VERSION, XA_VERSION) &&
         (!is_last || xa_window_note(window, XA_KEY_EXITING, "1"));
}

/* 0 without /proc. Not /proc/self, which says nothing once the main thread has ended. */
static uint64_t resident_bytes(void) {
  int file = open("/proc/thread-self/statm", O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  char pages[128] = "";
  ssize_t size = read(file, pages, sizeof pages - 1);
  close(file);
  const char *resident = size > 0 ? strchr(pages, ' ') : NULL;
  return resident ? strtoull(resident, NULL, 10) * (uint64_t)getpagesize() : 0;
}

/* Before the samples are added, which would swell the memory and might leave no room for this. */
static void note_health(struct xa_window *window, uint64_t lost_profiles) {
  uint64_t resident = resident_bytes();
  if (resident) xa_window_note(window, XA_KEY_RSS, "%" PRIu64, resident);
  xa_window_note(window, XA_KEY_AGENT_MEMORY, "%zu", xa_memory_used());
  xa_window_note(window, XA_KEY_AGENT_CPU, "%" PRId64, xa_workers_take_cpu_ns());
  if (xa_pause_take_history()) xa_window_note(window, XA_KEY_PAUSED, "1");
  /* The uploader has warned of each cause already, and a lost line leaves nowhere to warn. */
  xa_window_note(window, XA_KEY_LOST_PREFIX "profiles", "%" PRIu64, lost_profiles);
  xa_window_note(window, XA_KEY_LOST_PREFIX "log_lines", "%" PRIu32, xa_log_relay_take_losses());
  xa_window_loss(window, "label_values", xa_labels_take_losses(),
                 "use fewer distinct keys and values with xray_agent_set_label()");
}

struct xa_profile *xa_report_make(const struct xa_settings *settings, uint64_t lost_profiles,
                                  bool is_last) {
  struct xa_window *window = xa_window_open();
  if (!window) return NULL;
  /* A reader would take it for another process's, and add up their live heaps. */
  if (!note_identity(window, settings, is_last)) {
    xa_profile_free(xa_window_finish(window));
    return NULL;
  }
  sequence++;
  note_health(window, lost_profiles);

  int64_t start_ns = opened_ns;
  int64_t start_unix_ns = opened_unix_ns;
  open_window();
  XA_FEATURES_RUN(declare, window);
  XA_FEATURES_RUN(collect, window);

  struct xa_profile *profile = xa_window_finish(window);
  xa_comment_on_tags(settings, profile);
  profile->time_ns = start_unix_ns;
  profile->duration_ns = opened_ns - start_ns;
  return profile;
}
