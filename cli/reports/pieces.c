#include "cli/reports/pieces.h"

#include <inttypes.h>

#include "analysis/views/units.h"
#include "cli/reports/times.h"
#include "cli/terminal/terminal.h"

void xa_print_scope(FILE *stream, const struct xa_analysis *analysis) {
  struct xa_analysis_summary summary = xa_analysis_summary(analysis);
  struct xa_buffer line = {0};
  xa_buffer_printf(&line, "%s profile%s of ", xa_format_count((int64_t)summary.profile_count).text,
                   xa_plural((int64_t)summary.profile_count));
  if (summary.process_count == 1) {
    xa_buffer_printf(&line, "%s", summary.processes[0]->name);
  } else {
    xa_buffer_printf(&line, "%zu processes", summary.process_count);
  }
  if (summary.start_ns > 0 && summary.start_ns == summary.end_ns) {
    xa_buffer_printf(&line, "; at %s", xa_format_date(summary.start_ns).text);
  } else if (summary.start_ns > 0) {
    xa_buffer_printf(&line, "; %s from %s",
                     xa_format_duration((double)(summary.end_ns - summary.start_ns)).text,
                     xa_format_date(summary.start_ns).text);
  }
  if (summary.duplicate_count > 0) {
    xa_buffer_printf(&line, "; %zu duplicate%s ignored", summary.duplicate_count,
                     xa_plural((int64_t)summary.duplicate_count));
  }
  if (!line.failed) xa_print(stream, XA_DIM, "%s\n\n", line.data);
  xa_buffer_free(&line);
}

void xa_print_stack(FILE *stream, const struct xa_stack *stack, size_t depth) {
  for (size_t i = 0; i < XA_MIN(stack->depth, depth); i++) {
    const struct xa_stack_frame *frame = stack->frames[i];
    xa_print(stream, xa_is_marker(frame->function) ? XA_DIM : XA_PLAIN, "      %s",
             frame->function);
    if (*frame->file) xa_print(stream, XA_DIM, "  %s", frame->file);
    if (*frame->file && frame->line > 0) xa_print(stream, XA_DIM, ":%" PRId64, frame->line);
    fputc('\n', stream);
  }
  if (stack->depth > depth) xa_print(stream, XA_DIM, "      (%zu more)\n", stack->depth - depth);
}

void xa_print_rest(size_t count, size_t limit, const char *noun) {
  if (count <= limit) return;
  xa_print(stdout, XA_DIM, "(%s more %s%s; --limit 0 shows all)\n",
           xa_format_count((int64_t)(count - limit)).text, noun,
           xa_plural((int64_t)(count - limit)));
}

void xa_print_json(const json_t *json) {
  json_dumpf(json, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6));
  putchar('\n');
}

void xa_draw_bars(struct xa_buffer *out, const double *heights, size_t count) {
  static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  for (size_t i = 0; i < count; i++) {
    size_t level = heights[i] > 0 ? (size_t)(XA_MIN(heights[i], 1) * 7 + 0.5) : 0;
    xa_buffer_printf(out, "%s", heights[i] > 0 ? bars[level] : " ");
  }
}
