/* Trampolines save only general registers. So, in the library as it is linked for each CPU, nothing
 * that a hook can reach may touch any other, or leave the library, but through xa_arch_call_out. */
#include <regex.h>
#include <string.h>

#include "tests/support/support.h"

/* The hooks, and the functions that their code calls through pointers. */
static const char *const ROOTS[] = {
    "xa_hook_enter", "xa_hook_exit",   "xa_hook_custom_event", "xa_hook_typed_event",
    "map_for_tree",  "unmap_for_tree", "is_forest_crowded",
};

struct reach {
  const char *listing;
  regex_t other_register;
  const char *visited[512];
  size_t count;
  const char *fault;
};

static void visit(struct reach *reach, const char *name);

/* A branch ends with "<target>" or "<target+0x10>". So may a comment, which names data. */
static void read_instruction(struct reach *reach, const char *function, char *line) {
  const char *comments[] = {"# ", "// ", "@ "};
  for (size_t i = 0; i < XA_LENGTH(comments); i++) {
    char *comment = strstr(line, comments[i]);
    if (comment) *comment = '\0';
  }
  char *target = strchr(line, '<');
  if (target) *target++ = '\0';
  if (regexec(&reach->other_register, line, 0, NULL, 0) == 0) {
    reach->fault = xt_format("%s has: %s", function, line);
  }
  if (!target || strstr(line, "\tadr") || strstr(line, "\tldr")) return;
  visit(reach, xt_format("%.*s", (int)strcspn(target, "+>"), target));
}

/* Static functions may share a name. All of them are read. */
static void visit(struct reach *reach, const char *name) {
  for (size_t i = 0; i < reach->count; i++) {
    if (strcmp(reach->visited[i], name) == 0) return;
  }
  cr_assert_lt(reach->count, XA_LENGTH(reach->visited));
  reach->visited[reach->count++] = name;
  if (strcmp(name, "xa_arch_call_out") == 0) return;
  const char *heading = xt_format("\n<%s>:\n", name);
  const char *at = strstr(reach->listing, heading);
  if (!at || strstr(name, "plt")) {
    reach->fault = xt_format("%s is not the library's own", name);
    return;
  }
  for (; at; at = strstr(at, heading)) {
    for (at += strlen(heading); *at && *at != '\n'; at = strchr(at, '\n') + 1) {
      read_instruction(reach, name, xt_format("%.*s", (int)strcspn(at, "\n"), at));
    }
  }
}

static const char *other_registers(void) {
  if (strcmp(xt_cpu(), "x86_64") == 0) return "%([xyz]?mm[0-9]|st|k[0-7])";
  return "[\t {]([bhsdqvz][0-9]{1,2})([.,}]|$)";
}

/* NULL if all is well. */
static const char *fault_from(const char *const *roots, size_t count) {
  static struct reach reach;
  if (!reach.listing) {
    reach.listing =
        xt_run("llvm-objdump-19", .args = XT_LIST("-d", "--no-show-raw-insn", "--no-leading-addr",
                                                  xt_path("agent/link/lib/libxray_agent.so.1")))
            ->out;
    cr_assert_eq(regcomp(&reach.other_register, other_registers(), REG_EXTENDED | REG_NOSUB), 0);
  }
  reach.count = 0;
  reach.fault = NULL;
  for (size_t i = 0; i < count; i++) visit(&reach, roots[i]);
  return reach.fault;
}

Test(hooks, reach_no_vector_register_and_no_libc) {
  const char *fault = fault_from(ROOTS, XA_LENGTH(ROOTS));
  cr_expect_null(fault, "%s", fault);

  /* The check can fail, in both ways. */
  xt_expect_contains(fault_from(XT_LIST("xa_policy_allowance"), 1), " has: ");
  cr_expect_not_null(fault_from(XT_LIST("xa_unmap"), 1));
}
