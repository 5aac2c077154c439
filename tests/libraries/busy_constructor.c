/* Does, under the loader's lock, all that might wait for the agent. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int __xray_patch(void);
int __xray_unpatch(void);
size_t __xray_num_objects(void);
void run(long calls);

static void fork_and_patch(void) {
  run(5);
  pid_t child = fork();
  if (child == 0) _exit(__xray_patch() == 1 ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  size_t objects = __xray_num_objects();
  int patched = __xray_patch();
  printf("child %d, objects %zu, patch %d, unpatch %d\n", status, objects, patched,
         __xray_unpatch());
}

__attribute__((constructor)) static void on_load(void) {
  fork_and_patch();
}

__attribute__((destructor)) static void on_unload(void) {
  fork_and_patch();
}
