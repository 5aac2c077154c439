#include "analysis/views/stacks.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/core/state.h"
#include "exporter/profile/names.h"

void xa_visit_stacks(const struct xa_analysis *analysis, const struct xa_sample_type *type,
                     xa_stack_visitor *visit, void *context) {
  if (!type || analysis->arena.failed) return;
  const struct xa_type_row *row = (const struct xa_type_row *)type;
  for (size_t i = 0; i < row->sums.count; i++) {
    const struct xa_stack_value *sum = row->sums.items[i];
    visit(context, sum->stack, sum->value);
  }
  for (size_t i = 0; i < row->last.count; i++) {
    const struct xa_last_values *last = row->last.items[i];
    for (size_t j = 0; j < last->count; j++) {
      visit(context, last->values[j].stack, last->values[j].value);
    }
  }
}

struct tree_builder {
  struct xa_arena arena;
  struct xa_rows nodes;
  struct xa_tree_node root;
};

static void add_path(void *context, const struct xa_stack *stack, int64_t value) {
  struct tree_builder *builder = context;
  struct xa_tree_node *node = &builder->root;
  node->total = xa_sum(node->total, value);
  for (size_t i = stack->depth; i-- > 0;) {
    const struct xa_stack_frame *frame = stack->frames[i];
    size_t key[] = {node->index, frame->function_index};
    node = xa_rows_get(&builder->nodes, &builder->arena, XA_KEY(key), sizeof *node);
    if (!node) return;
    if (!node->function) {
      *node = (struct xa_tree_node){.function = frame->function,
                                    .function_index = frame->function_index,
                                    .index = builder->nodes.count,
                                    .parent = key[0]};
    }
    node->total = xa_sum(node->total, value);
  }
  node->self = xa_sum(node->self, value);
}

struct xa_stack_tree xa_view_tree(struct xa_analysis *analysis, const struct xa_sample_type *type) {
  struct tree_builder builder = {0};
  xa_visit_stacks(analysis, type, add_path, &builder);
  size_t count = builder.nodes.count + 1;
  struct xa_tree_node *nodes = XA_ARENA_NEW(&analysis->arena, struct xa_tree_node, count);
  for (size_t i = 0; nodes && i < count; i++) {
    nodes[i] = i == 0 ? builder.root : *(struct xa_tree_node *)builder.nodes.items[i - 1];
  }
  analysis->arena.failed |= builder.arena.failed;
  xa_rows_free(&builder.nodes);
  xa_arena_free(&builder.arena);
  return (struct xa_stack_tree){.type = type, .nodes = nodes, .count = nodes ? count : 0};
}

struct caller_sums {
  const char *callee;
  bool leaf_only;
  struct xa_caller *by_function;
};

/* Under recursion, the outermost call's caller gets the value. */
static void add_to_caller(void *context, const struct xa_stack *stack, int64_t value) {
  struct caller_sums *sums = context;
  for (size_t i = sums->leaf_only ? XA_MIN(stack->depth - 1, 1) : stack->depth - 1; i > 0; i--) {
    if (stack->frames[i - 1]->function != sums->callee) continue;
    struct xa_caller *caller = &sums->by_function[stack->frames[i]->function_index];
    *caller = (struct xa_caller){stack->frames[i]->function, xa_sum(caller->value, value)};
    return;
  }
}

static int by_value(const void *left, const void *right) {
  const struct xa_caller *a = left;
  const struct xa_caller *b = right;
  return a->value != b->value ? XA_DESCENDING(a->value, b->value)
                              : strcmp(a->function, b->function);
}

struct xa_callers xa_view_callers(struct xa_analysis *analysis, const struct xa_sample_type *type,
                                  const char *function) {
  const struct xa_function_row *callee = xa_rows_find(&analysis->functions, xa_text_key(function));
  struct xa_caller *callers =
      XA_ARENA_NEW(&analysis->arena, struct xa_caller, analysis->functions.count);
  if (!type || !callee || !callers) return (struct xa_callers){0};
  struct caller_sums sums = {callee->name, strcmp(type->name, XA_TYPE_CALLS) == 0, callers};
  xa_visit_stacks(analysis, type, add_to_caller, &sums);
  size_t count = 0;
  for (size_t i = 0; i < analysis->functions.count; i++) {
    if (callers[i].function) callers[count++] = callers[i];
  }
  qsort(callers, count, sizeof *callers, by_value);
  return (struct xa_callers){callers, count};
}
