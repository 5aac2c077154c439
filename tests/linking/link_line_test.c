/* Link lines as users type them, against the installed files. */
#include <libgen.h>
#include <string.h>

#include "base/version.h"
#include "tests/linking/expect.h"

static const char *lib_folder(void) {
  return dirname(xt_format("%s", xt_path("agent/link/lib/libxray_agent.so")));
}

/* The shell has $LIB, and pkg-config knows the agent. */
static struct xt_run *shell(const char *folder, const char *command) {
  return xt_try("sh", .args = XT_LIST("-c", command), .directory = folder,
                .env = XT_LIST(xt_format("LIB=%s", lib_folder()),
                               xt_format("PKG_CONFIG_PATH=%s/pkgconfig", lib_folder())));
}

static struct xt_run *link_app(const char *folder, const char *driver, const char *libraries) {
  return shell(folder, xt_format("clang-19 -O2 -fxray-instrument -fxray-instruction-threshold=1 "
                                 "-c %s && %s app.o %s -o app",
                                 xt_path("app.c"), driver, libraries));
}

static void expect_link_line_works(const char *driver, const char *libraries) {
  const char *folder = xt_temp_dir();
  cr_expect_str_eq(xt_succeeded(link_app(folder, driver, libraries))->err, "");
  const char *const *path = XT_LIST(xt_format("LD_LIBRARY_PATH=%s", lib_folder()));
  expect_app_profiled(xt_run(xt_format("%s/app", folder), .env = xt_join(XT_EVERYTHING_ON, path)));
}

#define SHARED "-L$LIB -lxray_agent"
#define ARCHIVE "$(pkg-config --static --libs xray_agent | sed s/-lxray_agent/-l:libxray_agent.a/)"
#define FRUGAL " -Wl,--as-needed,--gc-sections"

#define TEST_LINKER(name, driver)                                             \
  Test(name, shared) {                                                        \
    expect_link_line_works(driver FRUGAL " -pie", SHARED);                    \
    expect_link_line_works(driver FRUGAL " -no-pie", SHARED);                 \
  }                                                                           \
  Test(name, archive) {                                                       \
    expect_link_line_works(driver FRUGAL " -pie", ARCHIVE);                   \
    expect_link_line_works(driver FRUGAL " -no-pie", ARCHIVE);                \
  }                                                                           \
  Test(name, beside_the_stock_runtime) {                                      \
    expect_link_line_works(driver " -fxray-instrument", SHARED);              \
    expect_link_line_works(driver " -fxray-instrument", ARCHIVE);             \
  }                                                                           \
  Test(name, fully_static_is_refused) {                                       \
    struct xt_run *run = link_app(xt_temp_dir(), driver " -static", ARCHIVE); \
    cr_expect_neq(run->status, 0);                                            \
    xt_expect_contains(run->err, "fully static");                             \
  }

TEST_LINKER(gnu_ld, "clang-19 -fuse-ld=bfd")
TEST_LINKER(lld, "clang-19 -fuse-ld=lld")

Test(link_line, gcc_and_pkg_config) {
  expect_link_line_works("gcc", "$(pkg-config --libs xray_agent)");
  cr_expect_str_eq(shell(NULL, "pkg-config --modversion xray_agent")->out, XA_VERSION "\n");
}

Test(link_line, named_twice) {
  expect_link_line_works("clang-19", SHARED " -lxray_agent");
  expect_link_line_works("clang-19",
                         "$LIB/libxray_agent.a $(pkg-config --static --libs xray_agent)");
}

Test(link_line, a_host_with_a_sanitizer_forks_and_is_told_what_it_misses) {
  const char *source = xt_temp_file(
      "forks.c",
      "#include <sys/wait.h>\n#include <unistd.h>\n"
      "int main(void) { int status = 0; if (fork()) wait(&status); return status != 0; }\n");
  for (const char *const *sanitizer = XT_LIST("address", "thread"); *sanitizer; sanitizer++) {
    const char *folder = xt_temp_dir();
    xt_succeeded(shell(folder, xt_format("clang-19 -fsanitize=%s %s " SHARED " -Wl,-rpath,$LIB",
                                         *sanitizer, source)));
    struct xt_run *run =
        xt_run(xt_format("%s/a.out", folder), .env = XT_LIST("TSAN_OPTIONS=atexit_sleep_ms=0"));
    cr_expect_eq(xt_count(run->err, "\n"), xt_count(run->err, "a sanitizer"), "%s", run->err);
    cr_expect_eq(xt_comment_sum(xt_profiles(run), XA_KEY_EXITING), 2);
  }
}

static const char *defined_names(const char *options, const char *file) {
  return xt_succeeded(shell(NULL, xt_format("nm --defined-only --format=just-symbols %s %s | "
                                            "sed 's/@.*//' | grep -v : | sort -u",
                                            options, file)))
      ->out;
}

Test(exports, are_only_the_apis_and_the_wrapped_names) {
  const char *exports = defined_names("-D", "$LIB/libxray_agent.so.1");
  cr_expect_str_eq(defined_names("-g", "$LIB/libxray_agent_core.a"), exports);
  xt_expect_contains(exports, "\nxray_agent_flush\n");

  const char *wrappable = "\nfree_sized\nfree_aligned_sized\n"; /* C23's, in newer glibc. */
  for (const char *const *name = XT_LIST("libc.so.6", "libstdc++.so.6", "libjemalloc.so.2",
                                         "libmimalloc.so.2", "libtcmalloc_minimal.so.4");
       *name; name++) {
    wrappable = xt_format("%s%s", wrappable, defined_names("-D", xt_system_library(*name)));
  }
  char *rest = xt_format("%s", exports);
  for (char *name; (name = strtok_r(rest, "\n", &rest));) {
    bool is_api = strstr(name, "xray_agent_") == name || strstr(name, "__xray");
    cr_expect(is_api || strstr(wrappable, xt_format("\n%s\n", name)), "%s is exported", name);
  }
}

Test(exports, the_library_binds_at_once_stays_loaded_and_needs_little) {
  const char *dynamic = xt_succeeded(shell(NULL, "readelf -d $LIB/libxray_agent.so.1"))->out;
  xt_expect_contains(dynamic, "soname: [libxray_agent.so.1]");
  xt_expect_contains(dynamic, "NOW NODELETE");
  size_t allowed = 0;
  for (const char *const *name = XT_LIST("[libc.", "[libm.", "[ld-"); *name; name++) {
    allowed += xt_count(dynamic, *name);
  }
  cr_expect_eq(xt_count(dynamic, "(NEEDED)"), allowed, "%s", dynamic);
}
