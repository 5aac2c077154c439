#include "sidecar/web/timeline.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "sidecar/merge/fold.h"
#include "sidecar/routes/query.h"

enum { STEPS = 120 };

struct track {
  char *type, *unit;
  struct step {
    double area;        /* Height times length. */
    double first, last; /* The profiled part, in steps. Empty if `last` is 0. */
  } steps[STEPS];
};

struct timeline {
  int64_t from_ns;
  double step_ns;
  struct track tracks[XA_MOST_TOTALS];
  size_t track_count;
  bool failed;
};

static struct track *find_track(struct timeline *timeline, const struct xa_window_total *total) {
  for (size_t i = 0; i < timeline->track_count; i++) {
    if (strcmp(timeline->tracks[i].type, total->type) == 0) return &timeline->tracks[i];
  }
  if (timeline->track_count == XA_MOST_TOTALS) return NULL;
  struct track *track = &timeline->tracks[timeline->track_count++];
  track->type = xa_strdup(total->type);
  track->unit = xa_strdup(total->unit);
  timeline->failed = !track->type || !track->unit;
  return track;
}

static void spread(struct track *track, double start, double end, double height) {
  for (size_t i = start > 0 ? (size_t)start : 0; i < STEPS && (double)i < end; i++) {
    struct step *step = &track->steps[i];
    double first = XA_MAX(start, (double)i);
    double last = XA_MIN(end, (double)i + 1);
    step->area += height * (last - first);
    step->first = step->last > 0 ? XA_MIN(step->first, first) : first;
    step->last = XA_MAX(step->last, last);
  }
}

static bool add_window(void *context, const struct xa_entry *entry) {
  struct timeline *timeline = context;
  double start = (double)(entry->start_ns - timeline->from_ns) / timeline->step_ns;
  double end = (double)(entry->end_ns - timeline->from_ns) / timeline->step_ns;
  double seconds = (double)(entry->end_ns - entry->start_ns) / XA_SECOND;
  for (size_t i = 0; i < entry->summary.total_count && !timeline->failed; i++) {
    const struct xa_window_total *total = &entry->summary.totals[i];
    struct track *track = find_track(timeline, total);
    /* A profile without a duration has no rate, and no width to be drawn with. */
    if (!track || end <= start) continue;
    bool is_level = xa_measure_of(total->type) == XA_MEASURE_STATE;
    spread(track, start, end, (double)total->value / (is_level ? 1 : seconds));
  }
  return !timeline->failed;
}

static json_t *track_json(const struct track *track) {
  json_t *values = json_array();
  for (size_t i = 0; i < STEPS; i++) {
    const struct step *step = &track->steps[i];
    double length = step->last - step->first;
    json_array_append_new(values, length > 0 ? json_real(step->area / length) : json_null());
  }
  return json_pack("{ss ss sb so}", "type", track->type, "unit", track->unit, "snapshot",
                   xa_measure_of(track->type) == XA_MEASURE_STATE, "values", values);
}

static json_t *timeline_json(const struct timeline *timeline) {
  json_t *tracks = json_array();
  for (size_t i = 0; i < timeline->track_count; i++) {
    json_array_append_new(tracks, track_json(&timeline->tracks[i]));
  }
  return json_pack("{so}", "tracks", tracks);
}

static bool fill(struct timeline *timeline, const struct xa_incoming *request,
                 struct xa_fault *fault) {
  struct xa_selection selection = {0};
  if (!xa_query_selection(request, &selection, fault)) return false;
  if (!selection.from_ns || selection.to_ns <= selection.from_ns) {
    return xa_fail(fault, XA_BAD_REQUEST, "a timeline needs from, and a later to");
  }
  timeline->from_ns = selection.from_ns;
  timeline->step_ns = (double)(selection.to_ns - selection.from_ns) / STEPS;
  return xa_catalog_list(request->context, &selection, add_window, timeline, fault) &&
         (!timeline->failed || xa_fail_for_memory(fault));
}

void xa_web_send_timeline(struct xa_incoming *request) {
  struct timeline timeline = {0};
  struct xa_fault fault;
  if (fill(&timeline, request, &fault)) {
    xa_respond_json(request, timeline_json(&timeline));
  } else {
    xa_respond_fault(request, &fault);
  }
  for (size_t i = 0; i < timeline.track_count; i++) {
    xa_free(timeline.tracks[i].type);
    xa_free(timeline.tracks[i].unit);
  }
}
