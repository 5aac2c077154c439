#include <string.h>

#include "tests/support/support.h"

Test(manual, has_the_current_table) {
  const char *table = xt_run("settings/manual")->out;
  cr_assert_gt(xt_count(table, "PROFILING_"), 20);
  cr_expect(strstr(xt_read_file("docs/settings.md", NULL), xt_format("\n\n%s\n", table)),
            "replace the table in docs/settings.md with what `bazel run //settings:manual` prints");
}
