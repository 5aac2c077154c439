#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xray_agent.h>

#include "tests/process/programs/scenario.h"

enum { NOBODY = 65534 };

int capset(cap_user_header_t header, const struct __user_cap_data_struct *data);

static void for_each_thread(void (*check)(pid_t thread)) {
  DIR *threads = opendir("/proc/self/task");
  CHECK(threads);
  for (struct dirent *entry; (entry = readdir(threads));) {
    if (entry->d_name[0] != '.') check(atoi(entry->d_name));
  }
  closedir(threads);
}

static void check_same_mounts(pid_t thread) {
  char path[64];
  snprintf(path, sizeof path, "/proc/self/task/%d/ns/mnt", thread);
  struct stat its, ours;
  CHECK(stat("/proc/thread-self/ns/mnt", &ours) == 0);
  CHECK(stat(path, &its) != 0 || its.st_ino == ours.st_ino);
}

static void enter_namespaces(void) {
  work(10);
  CHECK(unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0);
  int first = open("/proc/self/ns/mnt", O_RDONLY);
  for (int i = 0; i < 20; i++) {
    CHECK(unshare(CLONE_NEWNS) == 0);
    for_each_thread(check_same_mounts);
    CHECK(setns(first, i % 2 ? CLONE_NEWNS : 0) == 0);
    work(1);
  }
}

static void enter_namespaces_in_a_child(void) {
  pid_t child = fork();
  if (child == 0) {
    enter_namespaces();
    exit(0);
  }
  await_child(child);
}

static void enter_namespaces_when_told(void) {
  await_line();
  CHECK(unshare(CLONE_NEWUSER) == 0);
  work(10);
  say("entered");
  await_line();
}

/* From here on this process can start no thread, but its child can. */
static void work_in_a_new_pid_namespace(void) {
  CHECK(unshare(CLONE_NEWUSER | CLONE_NEWPID) == 0);
  work(1000);
  pid_t child = fork();
  if (child == 0) {
    work(10);
    exit(0);
  }
  await_child(child);
}

static void start_where_no_thread_can(void) {
  CHECK(syscall(SYS_unshare, CLONE_NEWUSER | CLONE_NEWPID) == 0);
  CHECK(unsetenv("PROFILING_ENABLED") == 0);
  CHECK(execl("/proc/self/exe", "privileges", "report", NULL) == 0);
}

static void report(void) {
  work(10);
  printf("secure: %lu, threads: %d\n", getauxval(AT_SECURE), count_threads());
}

/* With no network, as it ignores the setting that names the test's destination. */
static void start_offline(void) {
  CHECK(unshare(CLONE_NEWNET) == 0);
  CHECK(unsetenv("PROFILING_ENABLED") == 0);
  CHECK(execl(arguments[0], "privileges", "report", NULL) == 0);
}

static void check_no_capabilities(pid_t thread) {
  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3, .pid = thread};
  struct __user_cap_data_struct sets[2] = {0};
  syscall(SYS_capget, &header, sets);
  CHECK(sets[0].permitted == 0 && sets[1].permitted == 0);
}

/* libcap makes the system call itself, unseen by any wrapper. */
static void keep_capabilities_across_setuid(void) {
  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct sets[2] = {{1 << CAP_SETGID, 1 << CAP_SETGID, 0}};
  work(10);
  flush();
  CHECK(prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) == 0);
  CHECK(setuid(NOBODY) == 0);
  CHECK(syscall(SYS_capset, &header, sets) == 0);
  CHECK(setgroups(0, NULL) == 0);
  CHECK(setgid(NOBODY) == 0);

  memset(sets, 0, sizeof sets);
  CHECK(capset(&header, sets) == 0);
  for_each_thread(check_no_capabilities);
  work(10);
}

/* The jail is empty: no /proc, no libraries, and nowhere to write. */
static void chroot_and_setuid(void) {
  work(10);
  CHECK(mkdir("jail", 0555) == 0 && chroot("jail") == 0 && chdir("/") == 0);
  CHECK(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
  work(10);
  flush();
  work(10);
}

/* The agent's folder is full until the file `ballast` goes. */
static void outlast_a_full_disk(void) {
  for (int i = 0; i < 3; i++) CHECK(xray_agent_flush() == -EIO);
  CHECK(unlink("small/ballast") == 0);
  work(10);
  flush();
}

static void work_without_rights(void) {
  struct statvfs root;
  CHECK(access("/proc/self", F_OK) != 0 && statvfs("/", &root) == 0 && (root.f_flag & ST_RDONLY));
  check_no_capabilities(0);
  work(10);
}

const struct scenario scenarios[] = {
    SCENARIO(enter_namespaces),
    SCENARIO(enter_namespaces_in_a_child),
    SCENARIO(enter_namespaces_when_told),
    SCENARIO(work_in_a_new_pid_namespace),
    SCENARIO(start_where_no_thread_can),
    SCENARIO(report),
    SCENARIO(start_offline),
    SCENARIO(keep_capabilities_across_setuid),
    SCENARIO(chroot_and_setuid),
    SCENARIO(outlast_a_full_disk),
    SCENARIO(work_without_rights),
    {0},
};
