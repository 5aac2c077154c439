/* Blames a window's slow calls. A stall makes every call around it slow too, so a call is excused
 * when the slow calls inside it account for half of its time; the rest are to blame.
 *
 * The agent keeps only each function's slowest few calls. It may thus keep a request and drop the
 * stall inside it, because the same function stalled for longer elsewhere. The histograms show such
 * dropped calls, and they excuse their callers too. */
#include <stdlib.h>
#include <string.h>

#include "analysis/core/reading.h"
#include "base/buffer.h"
#include "exporter/profile/names.h"

enum {
  CALLS_PER_FUNCTION = 32, /* More than the agent writes; keeps any other file quick to read. */
  CLOCK_SLACK_NS = 1000,   /* Ends and durations are scaled from ticks separately. */
};
#define BUCKET_ERROR 1.06

struct call {
  size_t sample;
  const struct xa_stack *stack;
  int64_t duration_ns, end_ns, thread_id;
  struct call *container; /* The nearest slow call around this one. */
  int64_t inner_ns;
  bool has_dropped_inner;
};

/* One function's slow calls in this window, slowest first. */
struct group {
  struct call *calls;
  size_t count;
  int64_t calls_as_slow; /* By the histogram: at least half as slow as the last of `calls`. */
  size_t seen_in;        /* The last call whose callers included this function, from 1. */
};

static uint32_t function_of(const struct call *call) {
  return call->stack->frames[0]->function_index;
}

static int by_function_then_duration(const void *left, const void *right) {
  const struct call *a = left;
  const struct call *b = right;
  int order = XA_DESCENDING(function_of(a), function_of(b));
  return order ? order : XA_DESCENDING(a->duration_ns, b->duration_ns);
}

static size_t gather(struct xa_reading *reading, int type, struct call *calls) {
  const struct xa_profile *profile = reading->profile;
  size_t count = 0;
  for (size_t i = 0; i < profile->sample_count; i++) {
    struct xa_sample sample = xa_profile_sample(profile, i);
    if (!reading->stacks[i] || sample.values[type] <= 0) continue;
    int64_t end_ns = xa_label_number(profile, &sample, XA_LABEL_END_TIMESTAMP, 0);
    calls[count++] = (struct call){
        .sample = i,
        .stack = reading->stacks[i],
        .duration_ns = sample.values[type],
        .end_ns = XA_MAX(end_ns, 0),
        .thread_id = xa_label_number(profile, &sample, XA_LABEL_THREAD_ID, 0),
    };
  }
  qsort(calls, count, sizeof *calls, by_function_then_duration);
  return count;
}

static void count_calls_as_slow(struct xa_reading *reading, struct group *groups) {
  const struct xa_profile *profile = reading->profile;
  int type = xa_profile_find_type(profile, XA_TYPE_LATENCY_SAMPLES);
  for (size_t i = 0; type >= 0 && i < profile->sample_count; i++) {
    struct xa_sample sample = xa_profile_sample(profile, i);
    if (!reading->stacks[i] || sample.values[type] <= 0) continue;
    struct group *group = &groups[reading->stacks[i]->frames[0]->function_index];
    if (group->count > 0 && xa_label_number(profile, &sample, XA_LABEL_LATENCY, 0) >=
                                group->calls[group->count - 1].duration_ns / 2) {
      group->calls_as_slow = xa_sum(group->calls_as_slow, sample.values[type]);
    }
  }
}

static bool is_caller_of(const struct xa_stack *outer, const struct xa_stack *inner) {
  if (outer->depth >= inner->depth) return false;
  const struct xa_stack_frame *const *callers = inner->frames + (inner->depth - outer->depth);
  for (size_t i = 0; i < outer->depth; i++) {
    if (callers[i]->function != outer->frames[i]->function) return false;
  }
  return true;
}

/* Goes by time, not by whole stacks, which may be truncated at different frames. */
static bool contains(const struct call *outer, const struct call *inner) {
  if (outer == inner || outer->thread_id != inner->thread_id) return false;
  if (outer->duration_ns <= inner->duration_ns && outer->stack->depth >= inner->stack->depth) {
    return false;
  }
  return outer->duration_ns >= inner->duration_ns &&
         inner->end_ns - CLOCK_SLACK_NS <= outer->end_ns &&
         outer->end_ns - outer->duration_ns <=
             xa_sum(inner->end_ns - inner->duration_ns, CLOCK_SLACK_NS);
}

static bool is_nearer(const struct call *outer, const struct call *nearest) {
  if (!nearest) return true;
  if (outer->duration_ns != nearest->duration_ns) return outer->duration_ns < nearest->duration_ns;
  return outer->stack->depth > nearest->stack->depth;
}

/* A dropped call was no slower than the last one kept. */
static bool may_hold_dropped_call(const struct call *outer, const struct group *inner) {
  double slowest_dropped = (double)inner->calls[inner->count - 1].duration_ns;
  double duration = (double)outer->duration_ns;
  return inner->calls_as_slow > (int64_t)inner->count && duration >= slowest_dropped / 2 &&
         duration <= slowest_dropped * BUCKET_ERROR * BUCKET_ERROR;
}

static void relate_to_callers(struct call *call, size_t number, struct group *groups) {
  const struct group *own = &groups[function_of(call)];
  for (size_t depth = 1; depth < call->stack->depth; depth++) {
    struct group *callers = &groups[call->stack->frames[depth]->function_index];
    if (callers->seen_in == number) continue;
    callers->seen_in = number;
    for (struct call *outer = callers->calls; outer && outer < callers->calls + callers->count;
         outer++) {
      if (contains(outer, call)) {
        if (is_nearer(outer, call->container)) call->container = outer;
      } else if (callers != own && may_hold_dropped_call(outer, own) &&
                 is_caller_of(outer->stack, call->stack)) {
        outer->has_dropped_inner = true;
      }
    }
  }
  if (call->container) {
    call->container->inner_ns = xa_sum(call->container->inner_ns, call->duration_ns);
  }
}

static const char *label_text(struct xa_reading *reading, const struct xa_sample *sample,
                              const char *key) {
  const struct xa_label *label = xa_profile_find_label(reading->profile, sample, key);
  struct xa_digits digits;
  if (!label) return "";
  return xa_keep_text(reading->analysis, xa_label_as_text(reading->profile, label, &digits));
}

static const char *user_labels(struct xa_reading *reading, const struct xa_sample *sample) {
  struct xa_buffer text = {0};
  for (size_t i = 0; i < sample->label_count; i++) {
    const char *key = xa_profile_text(reading->profile, sample->labels[i].key);
    if (!sample->labels[i].text || strcmp(key, XA_LABEL_THREAD_NAME) == 0 ||
        strcmp(key, XA_LABEL_SPAN_ID) == 0 || strcmp(key, XA_LABEL_ROOT_SPAN_ID) == 0) {
      continue;
    }
    xa_buffer_printf(&text, "%s%s=%s", text.size ? ", " : "", key,
                     xa_profile_text(reading->profile, sample->labels[i].text));
  }
  const char *kept = xa_keep_text(reading->analysis, text.data ? text.data : "");
  xa_buffer_free(&text);
  return kept;
}

static bool is_excused(const struct call *call) {
  return call->has_dropped_inner || call->inner_ns > call->duration_ns / 2;
}

/* A few calls may share the blame, but not one that was a trifle beside them. */
static bool is_a_cause_of(const struct call *call, const struct call *outer) {
  return is_excused(outer) && call->duration_ns >= outer->duration_ns / 5;
}

static struct xa_blamed_call describe(struct xa_reading *reading, const struct call *call) {
  struct xa_sample sample = xa_profile_sample(reading->profile, call->sample);
  struct xa_blamed_call blamed = {
      .stack = call->stack,
      .process = &reading->process->process,
      .duration_ns = call->duration_ns,
      .end_ns = call->end_ns,
      .thread_id = call->thread_id,
      .thread_name = label_text(reading, &sample, XA_LABEL_THREAD_NAME),
      .span_id = label_text(reading, &sample, XA_LABEL_SPAN_ID),
      .root_span_id = label_text(reading, &sample, XA_LABEL_ROOT_SPAN_ID),
      .labels = user_labels(reading, &sample),
  };
  for (const struct call *outer = call->container; outer && is_a_cause_of(call, outer);
       outer = outer->container) {
    /* The outermost matters most, so it takes the last place when all are full. */
    blamed.outer_count = XA_MIN(blamed.outer_count + 1, (size_t)XA_OUTER_CALLS);
    blamed.outer[blamed.outer_count - 1] = (struct xa_outer_call){
        xa_function_of(reading->analysis, outer->stack->frames[0]), outer->duration_ns};
  }
  return blamed;
}

static void blame(struct xa_reading *reading, const struct call *call,
                  struct xa_function_row *function) {
  if (!function->blame) {
    function->blame = XA_ARENA_NEW(&reading->analysis->arena, struct xa_blame, 1);
  }
  struct xa_blame *blame = function->blame;
  if (!blame) return;
  blame->count++;
  size_t place = blame->worst_count;
  while (place > 0 && blame->worst[place - 1].duration_ns < call->duration_ns) place--;
  if (place == XA_WORST_CALLS) return;
  blame->worst_count = XA_MIN(blame->worst_count + 1, (size_t)XA_WORST_CALLS);
  memmove(blame->worst + place + 1, blame->worst + place,
          (blame->worst_count - place - 1) * sizeof *blame->worst);
  blame->worst[place] = describe(reading, call);
}

void xa_read_slow_calls(struct xa_reading *reading) {
  struct xa_analysis *analysis = reading->analysis;
  int type = xa_profile_find_type(reading->profile, XA_TYPE_SLOW_CALLS);
  if (type < 0) return;
  struct call *calls = XA_ARENA_NEW(&reading->scratch, struct call, reading->profile->sample_count);
  struct group *groups = XA_ARENA_NEW(&reading->scratch, struct group, analysis->functions.count);
  if (!calls || !groups) return;

  size_t count = gather(reading, type, calls);
  for (size_t i = 0; i < count; i++) {
    struct group *group = &groups[function_of(&calls[i])];
    if (!group->calls) group->calls = &calls[i];
    if (group->count < CALLS_PER_FUNCTION) group->count++;
  }
  count_calls_as_slow(reading, groups);
  for (size_t i = 0; i < count; i++) relate_to_callers(&calls[i], i + 1, groups);

  for (const struct call *call = calls; call < calls + count; call++) {
    struct xa_function_row *function = analysis->functions.items[function_of(call)];
    function->slowest_ns = XA_MAX(function->slowest_ns, call->duration_ns);
    if (!is_excused(call)) blame(reading, call, function);
  }
}
