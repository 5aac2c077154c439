/* What scripts/install and scripts/package leave behind, used as a stranger would use it. */
#include <unistd.h>

#include "base/version.h"
#include "exporter/profile/names.h"
#include "tests/support/support.h"

/* A folder to work in, and a prefix inside it. */
struct site {
  const char *folder, *prefix;
};

/* The shell has $PREFIX, and $TREE, which has both the sources and what Bazel built. */
static struct xt_run *try_shell(struct site site, const char *command) {
  const char *tree = xt_keep(getcwd(NULL, 0));
  return xt_try("bash", .args = XT_LIST("-ec", command), .directory = site.folder,
                .env = XT_LIST(xt_format("TREE=%s", tree), xt_format("PREFIX=%s", site.prefix)));
}

static struct xt_run *shell(struct site site, const char *command) {
  return xt_succeeded(try_shell(site, command));
}

static struct site new_site(const char *prefix) {
  const char *folder = xt_temp_dir();
  return (struct site){folder, xt_format("%s/%s", folder, prefix)};
}

#define INSTALL "$TREE/packaging/copy-files.sh $TREE"
#define AWKWARD_NAME "it's my #1 prefix"

static struct site installed(const char *prefix) {
  struct site site = new_site(prefix);
  shell(site, INSTALL);
  return site;
}

static void expect_primes_profiled(struct xt_run *run) {
  cr_expect_str_eq(run->err, "");
  xt_expect_sum(xt_profiles(run), 10000, XA_TYPE_CALLS, .function = "is_prime");
}

static void expect_cmake_example_works(struct site site) {
  shell(site,
        "cmake -S $TREE/examples/cmake -B build -DCMAKE_C_COMPILER=clang-19 "
        "-DCMAKE_PREFIX_PATH=\"$PREFIX\" && cmake --build build");
  for (const char *const *name = XT_LIST("routes", "routes_static"); *name; name++) {
    struct xt_profiles *profiles = xt_profiles(shell(site, xt_format("build/%s", *name)));
    xt_expect_sum(profiles, 2, XA_TYPE_CALLS, .function = "respond", .label = "endpoint=/cart");
  }
  cr_expect_eq(xt_count(shell(site, "readelf -d build/routes_static")->out, "libxray_agent"), 0);
}

static void expect_command_shows_a_profile(struct site site) {
  struct xt_run *run =
      shell(site,
            "clang-19 -fxray-instrument -fxray-instruction-threshold=1 -c "
            "$TREE/examples/make/primes.c && clang-19 primes.o -o alone && PATH=$PREFIX/bin:$PATH "
            "&& xray-agent run -o profiles -- ./alone && xray-agent top --sort calls profiles");
  xt_expect_contains(run->out, "is_prime");
}

Test(prefix, plain_link_lines_work_with_every_clang_and_linker) {
  struct site site = installed("prefix");
  for (const char *const *clang = XT_LIST("clang-14", "clang-16", "clang-19"); *clang; clang++) {
    shell(site, xt_format("%s -O2 -fxray-instrument -fxray-instruction-threshold=1 -c "
                          "$TREE/examples/make/primes.c",
                          *clang));
    for (const char *const *linker = XT_LIST("ld.bfd", "ld.lld-19"); *linker; linker++) {
      for (const char *const *form = XT_LIST("-lxray_agent", "-l:libxray_agent.a -lz -lm"); *form;
           form++) {
        expect_primes_profiled(
            shell(site, xt_format("export {,LD_}LIBRARY_PATH=$PREFIX/lib; "
                                  "%s --ld-path=$(command -v %s) primes.o %s && ./a.out",
                                  *clang, *linker, *form)));
      }
    }
  }
}

Test(prefix, the_make_example_works) {
  expect_primes_profiled(
      shell(installed(AWKWARD_NAME),
            "cp $TREE/examples/make/* . && "
            "PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig make CC=clang-19 && ./primes"));
}

Test(prefix, the_cmake_example_works_after_the_prefix_has_moved) {
  struct site site = new_site("new place");
  shell(site, "PREFIX=$PWD/old " INSTALL " && mv old \"$PREFIX\"");
  expect_cmake_example_works(site);
}

Test(prefix, cmake_refuses_a_version_that_is_too_old) {
  struct xt_run *run =
      try_shell(installed("prefix"),
                "printf 'project(p NONE)\\nfind_package(xray_agent 99 REQUIRED)' >CMakeLists.txt; "
                "cmake -Wno-dev . -DCMAKE_PREFIX_PATH=$PREFIX");
  cr_expect_neq(run->status, 0);
  xt_expect_contains(run->err, "version: " XA_VERSION);
}

Test(prefix, the_command_finds_its_library) {
  expect_command_shows_a_profile(installed(AWKWARD_NAME));
}

Test(prefix, destdir_is_in_no_file_and_all_may_be_read) {
  struct site site = new_site("prefix");
  shell(site, "umask 077; DESTDIR=$PWD/staging " INSTALL "; test ! -e $PREFIX");
  cr_expect_str_eq(shell(site, "cd staging$PREFIX; find * -type f | LC_ALL=C sort")->out,
                   "bin/xray-agent\n"
                   "include/xray_agent.h\n"
                   "lib/cmake/xray_agent/xray_agentConfig.cmake\n"
                   "lib/cmake/xray_agent/xray_agentConfigVersion.cmake\n"
                   "lib/libxray_agent.a\n"
                   "lib/libxray_agent.so\n"
                   "lib/libxray_agent.so.1\n"
                   "lib/libxray_agent_core.a\n"
                   "lib/libxray_agent_start.o\n"
                   "lib/pkgconfig/xray_agent.pc\n"
                   "share/bash-completion/completions/xray-agent\n"
                   "share/man/man1/xray-agent.1\n"
                   "share/zsh/site-functions/_xray-agent\n");
  cr_expect_str_eq(try_shell(site, "find staging ! -perm -444; grep -rl /staging staging")->out,
                   "");
}

Test(prefix, installing_again_leaves_a_running_program_alone) {
  struct site site = installed("prefix");
  struct xt_run *run =
      xt_start(xt_format("%s/bin/xray-agent", site.prefix),
               .args = XT_LIST("run", "-o", site.folder, "--", "cat"), .interactive = true);
  xt_send(run, "before\n");
  xt_wait_for_output(run, "before");
  shell(site, INSTALL);
  xt_send(run, "after\n");
  cr_expect_str_eq(xt_succeeded(xt_wait(run))->out, "before\nafter\n");
  cr_expect_eq(xt_comment_sum(xt_profiles_in(site.folder), XA_KEY_EXITING), 1);
}

Test(debian, the_package_names_its_needs_and_its_files_work) {
  struct site site = new_site("root/usr");
  struct xt_run *run = shell(site,
                             "MAINTAINER='Test <test@example.org>' $TREE/packaging/make-deb.sh "
                             "$TREE . && dpkg-deb -x *.deb root && dpkg-deb -f *.deb Depends");
  xt_expect_contains(run->out, "/xray-agent_" XA_VERSION "_amd64.deb\n");
  for (const char *const *name = XT_LIST("libc6", "zlib1g", "libcurl4", "libdw1"); *name; name++) {
    xt_expect_contains(run->out, *name);
  }
  shell(site, "test -s $PREFIX/share/man/man1/xray-agent.1.gz");
  cr_expect_str_eq(shell(site, "pkg-config --variable=libdir $PREFIX/lib/*/pkgconfig/*.pc")->out,
                   "/usr/lib/x86_64-linux-gnu\n");
  expect_command_shows_a_profile(site);
  expect_cmake_example_works(site);
}
