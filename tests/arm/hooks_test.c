/* Trampolines save no vector register. So nothing that a hook reaches, short of xa_arch_call_out,
 * may use one, or be code that we did not compile. This follows the calls in the disassembly. */
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/support.h"

enum { MOST_FUNCTIONS = 8192, HEXADECIMAL = 16 };

static struct function {
  uint64_t start;
  const char *name;
  char *lines;
  bool is_reached;
} functions[MOST_FUNCTIONS];
static size_t count, reached_count;

static regex_t vector_use, branch;

static void read_functions(void) {
  struct xt_run *run = xt_run("llvm-objdump-19",
                              .args = XT_LIST("--disassemble", "--no-show-raw-insn", "-j", ".text",
                                              xt_path("agent/link/lib/libxray_agent.so.1")));
  /* Each starts "ADDRESS <NAME>:" and ends with an empty line. */
  for (char *next = xt_format("%s", run->out), *end; next; next = end ? end + 2 : NULL) {
    end = strstr(next, "\n\n");
    if (end) *end = '\0';
    char *rest = NULL;
    uint64_t start = strtoull(next, &rest, HEXADECIMAL);
    if (strncmp(rest, " <", 2) != 0) continue;
    rest += 2;
    cr_assert(count < MOST_FUNCTIONS);
    const char *name = strsep(&rest, ">");
    functions[count++] = (struct function){start, name, rest, false};
  }
}

static struct function *function_at(uint64_t address) {
  for (size_t i = 0; i + 1 < count; i++) {
    if (address >= functions[i].start && address < functions[i + 1].start) return &functions[i];
  }
  return NULL;
}

static void reach(struct function *function) {
  if (function->is_reached || strcmp(function->name, "xa_arch_call_out") == 0) return;
  function->is_reached = true;
  reached_count++;
  for (char *line; (line = strsep(&function->lines, "\n"));) {
    regmatch_t parts[3];
    cr_expect(regexec(&vector_use, line, 0, NULL, 0) != 0, "in %s:%s", function->name, line);
    if (regexec(&branch, line, XA_LENGTH(parts), parts, 0) != 0) continue;
    struct function *callee = function_at(strtoull(line + parts[2].rm_so, NULL, HEXADECIMAL));
    bool is_ours = callee && strncmp(callee->name, "__", 2) != 0;
    cr_expect(is_ours, "in %s:%s", function->name, line);
    if (is_ours) reach(callee);
  }
}

/* The tree calls xa_outside_map() and xa_outside_unmap() through pointers. */
static bool is_root(const char *name) {
  return strstr(name, "xa_hook_") == name || strstr(name, "xa_outside_") == name;
}

Test(hooks, reach_no_vector_register_and_no_library) {
  const char *vectors = strcmp(xt_cpu(), "x86_64") == 0 ? "%([xyz]?mm|st)"
                                                        : "\tv[a-z]|[\t {][bhsdqvz][0-9]+([,.}]|$)";
  cr_assert(regcomp(&vector_use, vectors, REG_EXTENDED | REG_NOSUB) == 0);
  cr_assert(regcomp(&branch, "\t(b|cb|tb|j|call)[^@%]*[\t ](0x[0-9a-f]+) <", REG_EXTENDED) == 0);
  read_functions();
  size_t roots = 0;
  for (size_t i = 0; i < count; i++) {
    if (strcmp(functions[i].name, "xa_arch_call_out") == 0 && xt_emulated()) {
      cr_expect(regexec(&vector_use, functions[i].lines, 0, NULL, 0) == 0, "the pattern is blind");
    }
    if (!is_root(functions[i].name)) continue;
    roots++;
    reach(&functions[i]);
  }
  cr_expect(roots >= 4 && reached_count > 2 * roots, "%zu roots, %zu reached", roots,
            reached_count);
}
