/* One window's profile while the features fill it. Context: the exporter's thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "agent/labels/labels.h"
#include "agent/modules/modules.h"

struct xa_profile;
struct xa_window;

#define XA_WINDOW_MAX_TYPES 16

/* A label has `text`, or else `number` and `unit`. */
struct xa_window_label {
  const char *key, *text, *unit;
  int64_t number;
};

struct xa_window_sample {
  const uint32_t *locations; /* Leaf first. */
  size_t location_count;
  const struct xa_window_label *labels;
  size_t label_count;
  xa_label_set user_labels;
  int64_t values[XA_WINDOW_MAX_TYPES]; /* By what xa_window_declare() returned. */
};

/* Returns the type's index in `values`, which is valid even if memory has run out. */
int xa_window_declare(struct xa_window *window, const char *type, const char *unit);

/* Each returns a location for samples, or 0 if memory ran out. Repeats are cheap.
 * An instruction expands to the functions inlined there; a function's start is that function
 * alone; a marker such as "[truncated]" stands for frames that are not known. */
uint32_t xa_window_instruction(struct xa_window *window, xa_frame frame);
uint32_t xa_window_function(struct xa_window *window, xa_frame frame);
uint32_t xa_window_marker(struct xa_window *window, const char *name);

/* Merges with an equal stack and labels. When memory runs short, or a location is 0, the values
 * go to a shorter stack that ends in a marker, so totals hold. False if even that failed. Either
 * loss is counted. */
bool xa_window_add(struct xa_window *window, const struct xa_window_sample *sample);

/* Adds the health comment `key=value`. */
bool xa_window_note(struct xa_window *window, const char *key, const char *format, ...)
    XA_PRINTF(3, 4);

/* Adds `lost_<kind>=count`. The first time that the count is not 0 it also warns, with `advice`. */
void xa_window_loss(struct xa_window *window, const char *kind, uint64_t count, const char *advice);

/* The runtime's side. */

/* NULL if memory ran out. */
struct xa_window *xa_window_open(void);

/* Names the locations, which reads files, adds the window's own losses, and frees the window. The
 * caller sets the profile's time and duration, and frees it. Never NULL. Needs 1 MiB of stack. */
struct xa_profile *xa_window_finish(struct xa_window *window);
