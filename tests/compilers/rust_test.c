#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/support.h"

/* Runs the user's rustc, or the system's; the status is 127 if there is neither. */
static struct xt_run *rustc(const char *const *arguments) {
  const struct passwd *user = getpwuid(getuid());
  const char *home = user ? user->pw_dir : "";
  return xt_try("env", .args = xt_join(XT_LIST("rustc"), arguments),
                .env = XT_LIST("RUSTC_BOOTSTRAP=1", "RUSTUP_AUTO_INSTALL=0",
                               xt_format("RUSTUP_HOME=%s/.rustup", home),
                               xt_format("PATH=%s/.cargo/bin:" XT_SYSTEM_PATH, home)));
}

Test(rust, has_counts_and_leaks_under_readable_names) {
  if (!strstr(rustc(XT_LIST("-Zhelp"))->out, "instrument-xray")) {
    cr_skip_test("needs a rustc that has -Zinstrument-xray");
  }
  char *folder = xt_format("%s", xt_path("agent/link/lib/libxray_agent.so"));
  *strrchr(folder, '/') = '\0';
  const char *program = xt_format("%s/orders", xt_temp_dir());
  xt_succeeded(rustc(XT_LIST("-O", "-Zinstrument-xray=always", "-L", folder, "-lxray_agent",
                             xt_format("-Clink-arg=-Wl,-rpath,%s", folder), xt_path("orders.rs"),
                             "-o", program)));

  struct xt_profiles *profiles = xt_profiles(xt_expect_unharmed(program));
  xt_expect_sum(profiles, 100, "calls", .suffix = "orders::main;orders::shop::check");
  xt_expect_sum(profiles, 90, "calls", .suffix = "orders::main;orders::shop::price");
  xt_expect_sum(profiles, 5000, "heap-live-size", .under = "orders::shop::keep_receipt");
}
