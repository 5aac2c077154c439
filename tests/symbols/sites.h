#pragma once

/* What plugin.c tells of itself. */
struct sites {
  const void *inlined_call, *hidden_function;
  int inner_line, middle_line, outer_line, definition_line;
};
