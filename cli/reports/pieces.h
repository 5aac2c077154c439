/* What more than one report prints. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "analysis/analysis.h"
#include "base/buffer.h"

/* One line on what was read, then an empty one. */
void xa_print_scope(FILE *stream, const struct xa_analysis *analysis);

/* Indented, leaf first, at most `depth` frames. */
void xa_print_stack(FILE *stream, const struct xa_stack *stack, size_t depth);

/* Says how many rows were left out, if any. */
void xa_print_rest(size_t count, size_t limit, const char *noun);

/* In ASCII, as JSON lets C1 control characters through otherwise. */
void xa_print_json(const json_t *json);

/* Appends a bar for each height from 0 to 1. Only 0 gives a space. */
void xa_draw_bars(struct xa_buffer *out, const double *heights, size_t count);
