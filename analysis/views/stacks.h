/* One sample type, merged over the windows. For a snapshot type, each process's last snapshot. */
#pragma once

#include "analysis/analysis.h"

/* Calls `visit` with each stack and its value. A stack may come more than once. */
typedef void xa_stack_visitor(void *context, const struct xa_stack *stack, int64_t value);
void xa_visit_stacks(const struct xa_analysis *analysis, const struct xa_sample_type *type,
                     xa_stack_visitor *visit, void *context);

struct xa_tree_node {
  const char *function; /* NULL for the root. */
  uint32_t function_index;
  size_t index, parent; /* The root is 0 and its own parent; a parent comes before its children. */
  int64_t self, total;
};

/* The stacks as a tree of functions, for a flame graph. */
struct xa_stack_tree {
  const struct xa_sample_type *type;
  const struct xa_tree_node *nodes;
  size_t count;
};

struct xa_stack_tree xa_view_tree(struct xa_analysis *analysis, const struct xa_sample_type *type);

struct xa_caller {
  const char *function;
  int64_t value;
};

struct xa_callers {
  const struct xa_caller *callers; /* Greatest first. */
  size_t count;
};

/* Splits a function's total among its direct callers. For `calls` it splits its own calls. */
struct xa_callers xa_view_callers(struct xa_analysis *analysis, const struct xa_sample_type *type,
                                  const char *function);
