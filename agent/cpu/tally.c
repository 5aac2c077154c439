#include "agent/cpu/tally.h"

#include <stdatomic.h>
#include <string.h>

#include "agent/labels/labels.h"
#include "agent/stacks/stacks.h"
#include "agent/unwind/unwind.h"
#include "base/memory.h"
#include "exporter/profile/names.h"

enum {
  MAX_FRAMES = 128, /* They are gathered on the host's stack. */
  SHARE_OF_MEMORY = 8,
  /* Each span makes a key of its own. Unchecked, they would crowd out the stacks. */
  MEMORY_PER_SPAN_SAMPLE = 8192,
};

#define UNSAMPLED_MARKER "[unsampled]"

enum stack_kind { WHOLE, TRUNCATED, UNSAMPLED };

/* Has no padding, as it is compared as words. */
struct key_head {
  char thread_name[XA_THREAD_NAME_SIZE];
  uint64_t span_id, root_span_id;
  uint32_t labels, kind;
};

enum { HEAD_WORDS = sizeof(struct key_head) / sizeof(uint64_t) };

_Static_assert(HEAD_WORDS + MAX_FRAMES <= XA_STACK_MAX_WORDS, "a key must fit the table");

static struct xa_stacks *stacks;
static size_t most_span_samples;
static _Atomic size_t span_samples;

/* The exporter's. */
static int samples_type, time_type;
static int64_t uncharged_ns; /* Below 0 when samples ran ahead of the process's clock. */

bool xa_cpu_tally_start(void) {
  most_span_samples = xa_memory_limit() / MEMORY_PER_SPAN_SAMPLE;
  stacks = xa_stacks_new(xa_memory_limit() / SHARE_OF_MEMORY);
  return stacks != NULL;
}

static void count(uint64_t *key, struct key_head *head, size_t frame_count,
                  const struct xa_thread *thread, int64_t ns) {
  char name[XA_THREAD_NAME_SIZE];
  strncpy(head->thread_name, xa_thread_name(thread, name), sizeof head->thread_name - 1);
  memcpy(key, head, sizeof *head);
  xa_stack_id id = xa_stacks_hold(stacks, key, HEAD_WORDS + frame_count);
  struct xa_stack_tally tally = {.count = head->kind != UNSAMPLED, .amount = (uint64_t)ns};
  xa_stacks_count(stacks, id, tally);
  xa_stacks_release(stacks, id);
}

void xa_cpu_tally_sample(const struct xa_thread *thread, const void *context, int64_t ns) {
  uint64_t key[HEAD_WORDS + MAX_FRAMES];
  struct xa_unwound unwound = xa_unwind_signal(context, key + HEAD_WORDS, MAX_FRAMES);
  struct key_head head = {
      .labels = xa_thread_context.labels,
      .kind = unwound.truncated || unwound.count == 0 ? TRUNCATED : WHOLE,
  };
  if ((xa_thread_context.span_id || xa_thread_context.root_span_id) &&
      atomic_fetch_add(&span_samples, 1) < most_span_samples) {
    head.span_id = xa_thread_context.span_id;
    head.root_span_id = xa_thread_context.root_span_id;
  }
  count(key, &head, unwound.count, thread, ns);
}

void xa_cpu_tally_unsampled(const struct xa_thread *thread, int64_t ns) {
  uint64_t key[HEAD_WORDS];
  if (ns > 0) count(key, &(struct key_head){.kind = UNSAMPLED}, 0, thread, ns);
}

void xa_cpu_tally_declare(struct xa_window *window) {
  samples_type = xa_window_declare(window, XA_TYPE_CPU_SAMPLES, "count");
  time_type = xa_window_declare(window, XA_TYPE_CPU_TIME, "nanoseconds");
}

static void add(struct xa_window *window, struct xa_window_sample *sample,
                struct xa_stack_tally tally) {
  sample->values[samples_type] = (int64_t)tally.count;
  sample->values[time_type] = (int64_t)tally.amount;
  xa_window_add(window, sample);
}

static void add_marker(struct xa_window *window, const char *marker, struct xa_stack_tally tally) {
  uint32_t location = xa_window_marker(window, marker);
  add(window, &(struct xa_window_sample){.locations = &location, .location_count = 1}, tally);
}

static size_t make_labels(const struct key_head *head, struct xa_window_label labels[3]) {
  size_t size = 0;
  labels[size++] = (struct xa_window_label){XA_LABEL_THREAD_NAME, .text = head->thread_name};
  if (head->span_id) {
    labels[size++] = (struct xa_window_label){XA_LABEL_SPAN_ID, .number = (int64_t)head->span_id};
  }
  if (head->root_span_id) {
    labels[size++] =
        (struct xa_window_label){XA_LABEL_ROOT_SPAN_ID, .number = (int64_t)head->root_span_id};
  }
  return size;
}

static void add_key(void *window, const uint64_t *words, size_t word_count,
                    struct xa_stack_tally tally) {
  uncharged_ns -= (int64_t)tally.amount;
  if (word_count == 0) {
    add_marker(window, "[stack table full]", tally);
    return;
  }
  struct key_head head;
  memcpy(&head, words, sizeof head);
  uint32_t locations[MAX_FRAMES + 1];
  size_t depth = 0;
  for (size_t i = HEAD_WORDS; i < word_count; i++) {
    locations[depth++] = xa_window_instruction(window, words[i]);
  }
  if (head.kind != WHOLE) {
    locations[depth++] =
        xa_window_marker(window, head.kind == TRUNCATED ? "[truncated]" : UNSAMPLED_MARKER);
  }
  struct xa_window_label labels[3];
  struct xa_window_sample sample = {
      .locations = locations,
      .location_count = depth,
      .labels = labels,
      .label_count = make_labels(&head, labels),
      .user_labels = (xa_label_set)head.labels,
  };
  add(window, &sample, tally);
}

static void add_uncharged(struct xa_window *window, const char *marker, int64_t most_ns) {
  int64_t ns = XA_MIN(uncharged_ns, most_ns);
  if (ns <= 0) return;
  add_marker(window, marker, (struct xa_stack_tally){.amount = (uint64_t)ns});
  uncharged_ns -= ns;
}

void xa_cpu_tally_report(struct xa_window *window, int64_t process_ns, int64_t exporter_ns) {
  uncharged_ns += process_ns;
  uint64_t overflows = xa_stacks_drain(stacks, add_key, window);
  add_uncharged(window, "[profile export]", exporter_ns);
  add_uncharged(window, UNSAMPLED_MARKER, INT64_MAX);
  static const char advice[] = "raise PROFILING_MEMORY_LIMIT or shorten PROFILING_UPLOAD_PERIOD";
  size_t spans = atomic_exchange(&span_samples, 0);
  xa_window_loss(window, "cpu_stacks", overflows, advice);
  xa_window_loss(window, "cpu_span_ids", spans - XA_MIN(spans, most_span_samples), advice);
}

void xa_cpu_tally_after_fork_in_child(void) {
  xa_stacks_forget_counts(stacks);
  atomic_store(&span_samples, 0);
  uncharged_ns = 0;
}
