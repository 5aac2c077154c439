/* confine CALL... -- PROGRAM ARGUMENT...: runs the program with only those system calls. Any other
 * kills it. */
#include <seccomp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);
  int next = 1;
  for (; next < argc && strcmp(argv[next], "--") != 0; next++) {
    int number = seccomp_syscall_resolve_name(argv[next]);
    if (number == __NR_SCMP_ERROR || seccomp_rule_add(filter, SCMP_ACT_ALLOW, number, 0) != 0) {
      fprintf(stderr, "no such system call: %s\n", argv[next]);
      return 2;
    }
  }
  if (next + 1 >= argc || seccomp_load(filter) != 0) return 2;
  execv(argv[next + 1], argv + next + 1);
  return 2;
}
