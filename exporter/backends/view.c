#include "exporter/backends/view.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "exporter/backends/size.h"
#include "exporter/profile/copy.h"

/* Room for the named frames, the last folded sample, and the labels of the last whole one. */
enum { RESERVED_BYTES = 8192, MOST_COMMENT_BYTES = 16384 };

struct ranked {
  float share; /* The largest part that the sample has of any column's total. */
  uint32_t index;
};

struct projection {
  const struct xa_view *view;
  const struct xa_profile *profile;
  const struct xa_column *columns[XA_VIEW_MOST_COLUMNS];
  int sources[XA_VIEW_MOST_COLUMNS];
  size_t column_count;
  struct ranked *order; /* Largest first; without the samples that are all zeros. */
  size_t order_count;
  uint32_t *frames; /* Room for the deepest stack. */

  bool *copied; /* For each location. */

  struct attempt {
    struct xa_profile *to;
    struct xa_copier *copier;
    struct xa_size_meter meter;
    size_t sample_bytes, folded_count;
    uint32_t folded_frame, truncated_frame;
    bool failed; /* Memory ran out. */
  } out;
};

static int by_share(const void *left, const void *right) {
  const struct ranked *a = left;
  const struct ranked *b = right;
  if (a->share != b->share) return a->share > b->share ? -1 : 1;
  return (a->index > b->index) - (a->index < b->index);
}

static void rank_samples(struct projection *self) {
  double totals[XA_VIEW_MOST_COLUMNS] = {0};
  for (size_t i = 0; i < self->profile->sample_count; i++) {
    const int64_t *values = xa_profile_sample(self->profile, i).values;
    for (size_t c = 0; c < self->column_count; c++) {
      totals[c] += (double)XA_MAX(values[self->sources[c]], 0);
    }
  }
  for (size_t i = 0; i < self->profile->sample_count; i++) {
    const int64_t *values = xa_profile_sample(self->profile, i).values;
    double share = 0;
    for (size_t c = 0; c < self->column_count; c++) {
      int64_t value = values[self->sources[c]];
      if (value > 0) share = XA_MAX(share, (double)value / totals[c]);
    }
    if (share > 0) self->order[self->order_count++] = (struct ranked){(float)share, (uint32_t)i};
  }
  qsort(self->order, self->order_count, sizeof *self->order, by_share);
}

static xa_string intern(struct attempt *out, const char *text) {
  xa_string string = xa_profile_intern(out->to, text);
  out->failed |= *text && !string;
  return string;
}

static void copy_header(struct projection *self) {
  struct xa_profile *to = self->out.to;
  to->time_ns = self->profile->time_ns;
  to->duration_ns = self->profile->duration_ns;
  to->period = 1; /* The values are scaled already. */
  to->period_type.type = intern(&self->out, self->view->period_type);
  to->period_type.unit = intern(&self->out, self->view->period_unit);
  for (size_t c = 0; c < self->column_count; c++) {
    self->out.failed |= xa_profile_add_type(to, self->columns[c]->type, self->columns[c]->unit) < 0;
  }
  size_t bytes = 0;
  for (size_t i = 0; i < self->profile->comment_count; i++) {
    const char *comment = xa_profile_text(self->profile, self->profile->comments[i]);
    bytes += strlen(comment) + 1;
    if (bytes > MOST_COMMENT_BYTES) break;
    self->out.failed |= !xa_profile_add_comment(to, "%s", comment);
  }
}

static size_t copy_labels(struct projection *self, const struct xa_sample *sample,
                          struct xa_label *labels) {
  size_t count = 0;
  for (size_t i = 0; i < sample->label_count && count < XA_VIEW_MOST_LABELS; i++) {
    const struct xa_label *from = &sample->labels[i];
    struct xa_text_label label;
    (void)snprintf(label.key, sizeof label.key, "%s", xa_profile_text(self->profile, from->key));
    (void)snprintf(label.text, sizeof label.text, "%s", xa_profile_text(self->profile, from->text));
    if (!self->view->relabel(&label, from->number)) continue;
    xa_string key = intern(&self->out, label.key);
    size_t same = 0;
    while (same < count && labels[same].key != key) same++;
    if (same < count) continue;
    labels[count++] = (struct xa_label){.key = key, .text = intern(&self->out, label.text)};
  }
  return count;
}

/* Whether the first `depth` frames fit into `percent` of the limits. */
static bool fits(struct projection *self, const struct xa_sample *sample, size_t depth,
                 size_t percent) {
  struct attempt *out = &self->out;
  size_t bytes = RESERVED_BYTES + xa_size_of_tables(&out->meter, out->to) + out->sample_bytes +
                 xa_size_of_sample(depth + 1, self->column_count, 0);
  for (size_t i = 0; i < depth; i++) {
    uint32_t id = sample->locations[i];
    if (!self->copied[id - 1]) bytes += xa_size_of_location(self->profile, id);
  }
  return bytes <= self->view->most_bytes / 100 * percent &&
         out->to->sample_count + 1 < self->view->most_samples / 100 * percent;
}

/* Adds the first `depth` frames, under `root` unless that is 0. */
static void add(struct projection *self, const struct xa_sample *sample, size_t depth,
                uint32_t root) {
  struct attempt *out = &self->out;
  struct xa_label labels[XA_VIEW_MOST_LABELS];
  int64_t values[XA_VIEW_MOST_COLUMNS];
  struct xa_sample copy = {.locations = self->frames, .labels = labels, .values = values};
  for (size_t i = 0; i < depth; i++) {
    self->frames[copy.location_count++] = xa_copy_location(out->copier, sample->locations[i]);
    self->copied[sample->locations[i] - 1] = true;
  }
  if (root) self->frames[copy.location_count++] = root;
  if (!root || root != out->folded_frame) copy.label_count = copy_labels(self, sample, labels);
  for (size_t c = 0; c < self->column_count; c++) {
    values[c] = XA_MAX(sample->values[self->sources[c]], 0);
  }
  size_t count = out->to->sample_count;
  out->failed |= !xa_profile_add_sample(out->to, &copy);
  if (out->to->sample_count > count) {
    out->sample_bytes +=
        xa_size_of_sample(copy.location_count, self->column_count, copy.label_count);
  }
}

/* A location that is only a name, made once. */
static uint32_t named_frame(struct attempt *out, uint32_t *frame, const char *name) {
  if (*frame) return *frame;
  struct xa_function function = {.name = intern(out, name)};
  struct xa_line line = {.function = xa_profile_add_function(out->to, &function)};
  *frame = line.function ? xa_profile_add_location(out->to, 0, 0, &line, 1) : 0;
  out->failed |= !*frame;
  return *frame;
}

/* Whole stacks may take `percent` of the limits. */
static void place(struct projection *self, const struct xa_sample *sample, size_t percent) {
  struct attempt *out = &self->out;
  bool too_deep = sample->location_count > self->view->most_frames;
  size_t depth = too_deep ? self->view->most_frames - 1 : sample->location_count;
  uint32_t root = 0;
  if (!fits(self, sample, depth, percent)) {
    root = named_frame(out, &out->folded_frame, XA_FOLDED_FRAME);
    depth = depth && fits(self, sample, 1, 100) ? 1 : 0;
    out->folded_count++;
  } else if (too_deep) {
    root = named_frame(out, &out->truncated_frame, XA_TRUNCATED_FRAME);
  }
  add(self, sample, depth, root);
}

/* At 100 percent it stops at the first sample that does not fit. */
static void project(struct projection *self, size_t percent) {
  struct attempt *out = &self->out;
  *out = (struct attempt){.to = xa_profile_new()};
  memset(self->copied, 0, self->profile->location_count * sizeof *self->copied);
  out->copier = out->to ? xa_copier_new(out->to, self->profile) : NULL;
  out->failed = !out->copier;
  if (out->failed) return;
  copy_header(self);
  for (size_t i = 0; i < self->order_count && !out->failed; i++) {
    struct xa_sample sample = xa_profile_sample(self->profile, self->order[i].index);
    place(self, &sample, percent);
    if (percent == 100 && out->folded_count) break;
  }
  xa_copier_free(out->copier);
}

static struct xa_profile *project_within_limits(struct projection *self) {
  struct attempt *out = &self->out;
  project(self, 100);
  if (out->folded_count && !out->failed) {
    xa_profile_free(out->to);
    project(self, 75);
    out->failed = out->failed ||
                  !xa_profile_add_comment(out->to, XA_KEY_FOLDED_SAMPLES "=%zu", out->folded_count);
  }
  if (!out->failed) return out->to;
  xa_profile_free(out->to);
  return NULL;
}

struct xa_profile *xa_view_apply(const struct xa_view *view, const struct xa_profile *profile) {
  struct projection self = {.view = view, .profile = profile};
  for (size_t c = 0; c < XA_VIEW_MOST_COLUMNS && view->columns[c].from; c++) {
    int source = xa_profile_find_type(profile, view->columns[c].from);
    if (source < 0) continue;
    self.columns[self.column_count] = &view->columns[c];
    self.sources[self.column_count++] = source;
  }
  self.order = xa_alloc(profile->sample_count * sizeof *self.order);
  self.frames = xa_alloc(view->most_frames * sizeof *self.frames);
  self.copied = xa_alloc(profile->location_count * sizeof *self.copied);
  struct xa_profile *result = NULL;
  if (self.order && self.frames && self.copied) {
    rank_samples(&self);
    result = project_within_limits(&self);
  }
  xa_free(self.order);
  xa_free(self.frames);
  xa_free(self.copied);
  return result;
}
