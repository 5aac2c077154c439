/* The library exports the names in exports/, which programs may have been linked against. */
#include <string.h>

#include "tests/support/support.h"

/* Both have a name on each line. */
static void expect_all_in(const char *names, const char *others, const char *complaint) {
  const char *lines = xt_format("\n%s", others);
  char *rest = xt_format("%s", names);
  for (char *name; (name = strtok_r(rest, "\n", &rest));) {
    cr_expect(strstr(lines, xt_format("\n%s\n", name)), "%s %s", name, complaint);
  }
}

Test(exports, are_those_in_the_list) {
  const char *listed = xt_read_file(xt_path(xt_format("exports/%s.txt", xt_cpu())), NULL);
  struct xt_run *nm =
      xt_run("llvm-nm-19", .args = XT_LIST("--dynamic", "--defined-only", "--just-symbol-name",
                                           xt_path("agent/link/lib/libxray_agent.so.1")));
  expect_all_in(listed, nm->out, "is gone, which breaks the programs that use it");
  expect_all_in(nm->out, listed,
                "is new. If it is meant, run tests/compatibility/refresh-exports.sh");
}
