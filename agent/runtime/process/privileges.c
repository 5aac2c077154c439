/* Calls that go wrong only because the agent has threads. The kernel refuses some changes of
 * namespace to a process with more than one. glibc repeats each change of ids on every thread, and
 * aborts if they fare differently. And a thread that stayed behind would keep what the host gave
 * up. So our threads end before such a call, and start again from the calling thread after it. */
#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/guard.h"
#include "agent/runtime/crew/crew.h"
#include "agent/threads/lifecycle.h"
#include "agent/threads/next.h"

/* glibc has it, but no header for it. */
XA_EXPORT int capset(cap_user_header_t header, const struct __user_cap_data_struct *data);

/* Among other threads of the host's, a call fails or moves that one thread, agent or no agent.
 * After CLONE_NEWPID the caller can start no thread, so ours stay if the kernel allows it. */
static bool moves_the_process(int namespaces) {
  if ((namespaces & CLONE_NEWPID) && !(namespaces & CLONE_NEWUSER)) return false;
  return xa_threads_caller_is_alone();
}

/* setns lets only a lone thread into a mount or user namespace, and type 0 may be either. */
static bool enters_as_the_process(int namespaces) {
  bool needs_one_thread = !namespaces || (namespaces & (CLONE_NEWNS | CLONE_NEWUSER));
  return needs_one_thread ? xa_threads_caller_is_alone() : moves_the_process(namespaces);
}

static bool read_capabilities(pid_t thread, struct __user_cap_data_struct *sets) {
  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3, .pid = thread};
  return syscall(SYS_capget, &header, sets) == 0;
}

/* With the same capabilities our threads fare as the caller does, and can stay. */
static bool capabilities_differ(void) {
  struct __user_cap_data_struct callers[_LINUX_CAPABILITY_U32S_3] = {0};
  struct __user_cap_data_struct ours[_LINUX_CAPABILITY_U32S_3] = {0};
  pid_t our_thread = xa_crew_thread_id();
  return our_thread == 0 || !read_capabilities(0, callers) ||
         !read_capabilities(our_thread, ours) || memcmp(callers, ours, sizeof ours) != 0;
}

static void step_aside(void) {
  xa_guard_enter();
  xa_crew_step_aside();
}

static void come_back(void) {
  int saved_errno = errno;
  xa_crew_come_back();
  xa_guard_leave();
  errno = saved_errno;
}

/* Defines a wrapper that makes its call without our threads if `condition` holds. */
#define WRAP(name, parameters, arguments, condition)                         \
  XA_DECLARE_NEXT(name)                                                      \
  XA_WRAPPER int name parameters {                                           \
    int saved_errno = errno;                                                 \
    bool is_aside = !xa_guard_is_held() && xa_crew_is_here() && (condition); \
    if (is_aside) step_aside();                                              \
    errno = saved_errno;                                                     \
    int result = XA_NEXT(name) arguments;                                    \
    if (is_aside) come_back();                                               \
    return result;                                                           \
  }

WRAP(unshare, (int flags), (flags), moves_the_process(flags))
WRAP(setns, (int file, int type), (file, type), enters_as_the_process(type))
WRAP(capset, (cap_user_header_t header, const struct __user_cap_data_struct *data), (header, data),
     xa_threads_caller_is_alone())

WRAP(setuid, (uid_t id), (id), capabilities_differ())
WRAP(setgid, (gid_t id), (id), capabilities_differ())
WRAP(seteuid, (uid_t id), (id), capabilities_differ())
WRAP(setegid, (gid_t id), (id), capabilities_differ())
WRAP(setreuid, (uid_t real, uid_t effective), (real, effective), capabilities_differ())
WRAP(setregid, (gid_t real, gid_t effective), (real, effective), capabilities_differ())
WRAP(setresuid, (uid_t real, uid_t effective, uid_t saved), (real, effective, saved),
     capabilities_differ())
WRAP(setresgid, (gid_t real, gid_t effective, gid_t saved), (real, effective, saved),
     capabilities_differ())
WRAP(setgroups, (size_t count, const gid_t *groups), (count, groups), capabilities_differ())
WRAP(initgroups, (const char *user, gid_t group), (user, group), capabilities_differ())

XA_DECLARE_NEXT(chroot)

/* Our threads share the host's root, and so enter the jail with it. */
XA_WRAPPER int chroot(const char *path) {
  if (!xa_guard_is_held() && xa_crew_is_here()) {
    int saved_errno = errno;
    xa_guard_enter();
    xa_crew_prepare_for_new_root();
    xa_guard_leave();
    errno = saved_errno;
  }
  return XA_NEXT(chroot)(path);
}
