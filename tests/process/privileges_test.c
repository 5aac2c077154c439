#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/process/expect.h"

static void need_user_namespaces(void) {
  if (xt_try("unshare", .args = XT_LIST("--user", "--mount", "--propagation=unchanged", "true"))
          ->status != 0) {
    cr_skip_test("user namespaces are not allowed here");
  }
}

static void need_root(void) {
  if (geteuid() != 0) cr_skip_test("it needs root");
}

TestSuite(namespaces, .init = need_user_namespaces);
TestSuite(as_root, .init = need_root);

/* Uploads, as these programs give up the right to write files. */
static struct xt_profiles *run_unharmed(const char *scenario) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  xt_expect_unharmed("privileges", .args = XT_LIST(scenario),
                     .env = XT_LIST(collector->setting, "PROFILING_OUTPUT_DIR"));
  return xt_collected(collector);
}

Test(namespaces, unshare_and_setns_in_main) {
  expect_steps(run_unharmed("enter_namespaces"), 30);
}

Test(namespaces, unshare_and_setns_in_a_fresh_child) {
  expect_steps(run_unharmed("enter_namespaces_in_a_child"), 30);
}

Test(namespaces, unshare_while_an_upload_hangs) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  xt_reply_next(collector, .hang = true);
  struct xt_run *run = start_driven("privileges", "enter_namespaces_when_told", collector->setting,
                                    "PROFILING_OUTPUT_DIR", PATIENT_UPLOADS);
  xt_request(collector, 0);
  xt_send(run, "\n");
  xt_wait_for_output(run, "entered");
  xt_send(run, "\n");
  xt_succeeded(xt_wait(run));
  struct xt_profiles *profiles = xt_collected(collector);
  cr_expect_str_eq(xt_comment(xt_window(profiles, 0), XA_KEY_PROFILE_SEQ), "0");
  expect_steps(profiles, 10);
}

static void expect_one_warning_of_no_thread(struct xt_run *run) {
  cr_expect_eq(xt_count(run->err, "\n"), 1, "%s", run->err);
  xt_expect_contains(run->err, "cannot start a thread");
}

Test(namespaces, after_a_new_pid_namespace_only_the_child_is_profiled) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  expect_one_warning_of_no_thread(xt_run(
      "privileges", .args = XT_LIST("work_in_a_new_pid_namespace"),
      .env = xt_join(XT_EVERYTHING_ON, XT_LIST(collector->setting, "PROFILING_OUTPUT_DIR"))));
  expect_steps(xt_collected(collector), 10);
}

Test(namespaces, where_no_thread_can_start_the_program_still_runs) {
  struct xt_run *run = xt_run("privileges", .args = XT_LIST("start_where_no_thread_can"),
                              .env = xt_join(XT_EVERYTHING_ON, XT_LIST("PROFILING_ENABLED=false")));
  expect_one_warning_of_no_thread(run);
  xt_expect_contains(run->out, "threads: 1\n");
}

/* Runs a shell script with mounts of its own. The program is its $0. */
static struct xt_run *run_with_own_mounts(const char *script, const char *const *env) {
  return xt_run(
      "unshare",
      .args = XT_LIST("--map-root-user", "--mount", "sh", "-ec", script, xt_path("privileges")),
      .env = xt_join(XT_EVERYTHING_ON, env));
}

Test(namespaces, a_disk_that_is_really_full_warns_once_and_recovers) {
  struct xt_run *run = run_with_own_mounts(
      "mkdir small kept; mount -t tmpfs -o size=64k none small; "
      "head -c 65536 /dev/zero >small/ballast; \"$0\" outlast_a_full_disk; cp small/* kept",
      XT_LIST("PROFILING_OUTPUT_DIR=small", "PROFILING_UPLOAD_PERIOD=600", PATIENT_UPLOADS));
  cr_expect_eq(xt_count(run->err, "\n"), 1, "%s", run->err);
  xt_expect_contains(run->err, "No space left on device");
  struct xt_profiles *profiles = xt_profiles_in(xt_format("%s/kept", run->directory));
  expect_steps(profiles, 10);
  cr_expect_eq(xt_comment_sum(profiles, XA_KEY_LOST_PREFIX "profiles"), 3);
}

Test(namespaces, a_read_only_root_no_proc_and_no_capabilities) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  /* Without /proc the loader does not know $ORIGIN. */
  const char *libraries = dirname(xt_format("%s", xt_path("agent/link/lib/libxray_agent.so.1")));
  struct xt_run *run = run_with_own_mounts(
      "mount -o remount,bind,ro /; mount -t tmpfs none /proc; "
      "exec setpriv --securebits=+noroot \"$0\" work_without_rights",
      XT_LIST(collector->setting, "PROFILING_OUTPUT_DIR=/profiles",
              xt_format("LD_LIBRARY_PATH=%s", libraries)));
  cr_expect_eq(xt_count(run->err, "\n"), 1, "%s", run->err);
  xt_expect_contains(run->err, "Read-only file system");
  expect_steps(xt_collected(collector), 10);
}

Test(as_root, keep_capabilities_then_setuid_capset_and_setgid) {
  expect_steps(run_unharmed("keep_capabilities_across_setuid"), 20);
}

Test(as_root, chroot_and_setuid_after_start) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  struct xt_run *run =
      xt_run("privileges", .args = XT_LIST("chroot_and_setuid"),
             .env = xt_join(XT_EVERYTHING_ON, XT_LIST(collector->setting, "PROFILING_OUTPUT_DIR")));
  /* Code first seen in the jail has no names, as the files are out of reach. */
  cr_expect_eq(xt_count(run->err, "\n"), xt_count(run->err, "lost_names"), "%s", run->err);
  xt_expect_sum(xt_collected(collector), 30, XA_TYPE_CALLS, .function = "step");
}

static void expect_not_profiled_with_mode(mode_t mode) {
  if (xt_try("unshare", .args = XT_LIST("--net", "true"))->status != 0) {
    cr_skip_test("network namespaces are not allowed here");
  }
  const char *copy = xt_format("%s/privileges", xt_temp_dir());
  xt_run("cp", .args = XT_LIST(xt_path("privileges_with_archive"), copy));
  cr_assert(chown(copy, 65534, 65534) == 0 && chmod(copy, mode) == 0);
  struct xt_run *run =
      xt_run("privileges", .args = XT_LIST("start_offline", copy),
             .env = XT_LIST("PROFILING_ENABLED=false", "PROFILING_LOG_LEVEL=debug"));
  if (strstr(run->out, "secure: 0")) cr_skip_test("the file system ignores setuid and setgid");
  cr_expect_str_eq(run->out, "secure: 1, threads: 1\n");
  cr_expect_eq(xt_profiles_in(run->output_dir)->count, 0);
}

Test(as_root, a_setuid_or_setgid_program_is_not_profiled) {
  expect_not_profiled_with_mode(04755);
  expect_not_profiled_with_mode(02755);
}
