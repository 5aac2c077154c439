/* The loader at work on some threads, while others patch or fork. */
#include <dlfcn.h>
#include <err.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xray_agent.h>

int __xray_patch(void);
int __xray_unpatch(void);
size_t __xray_num_objects(void);

enum { LOADS = 100, CALLS = 2000 };

static atomic_int loaders;
static sem_t is_inside, may_leave;

static void *load_often(void *path) {
  for (int i = 0; i < LOADS; i++) {
    void *library = dlopen(path, RTLD_NOW);
    if (!library) errx(1, "%s", dlerror());
    ((void (*)(long))dlsym(library, "run"))(CALLS);
    dlclose(library);
  }
  loaders--;
  return NULL;
}

static void churn(char **paths) {
  for (; *paths; paths++) {
    pthread_t thread;
    loaders++;
    pthread_create(&thread, NULL, load_often, *paths);
    pthread_detach(thread);
  }
  __xray_num_objects();
  while (loaders > 0) {
    __xray_patch();
    __xray_unpatch();
    usleep(1000);
  }
}

static int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

static int linger(struct dl_phdr_info *module, size_t size, void *unused) {
  (void)module, (void)size, (void)unused;
  sem_post(&is_inside);
  sem_wait(&may_leave);
  return 1;
}

static void *hold_loader(void *unused) {
  dl_iterate_phdr(linger, unused);
  return NULL;
}

__attribute__((noinline)) static void in_child(void) {
  __asm__ volatile("");
}

/* The child inherits a lock that nobody will release. */
static void fork_beside_walk(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, hold_loader, NULL);
  sem_wait(&is_inside);
  pid_t child = fork();
  if (child == 0) {
    int patched = __xray_patch();
    for (int i = 0; i < 100; i++) in_child();
    xray_agent_flush();
    pid_t grandchild = fork();
    if (grandchild == 0) _exit(0);
    exit(status_of(grandchild) != 0 || patched != 1);
  }
  sem_post(&may_leave);
  pthread_join(thread, NULL);
  printf("child: %d\n", status_of(child));
}

static void *patch(void *unused) {
  __xray_patch();
  return unused;
}

/* Another thread waits for the loader with the sleds' lock, which fork needs. */
static int fork_here(struct dl_phdr_info *module, size_t size, void *thread) {
  (void)module, (void)size;
  pthread_create(thread, NULL, patch, NULL);
  usleep(50 * 1000);
  pid_t child = fork();
  if (child == 0) _exit(0);
  printf("child: %d\n", status_of(child));
  return 1;
}

static void fork_inside_walk(void) {
  pthread_t thread;
  dl_iterate_phdr(fork_here, &thread);
  pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
  if (argc < 2) return 2;
  sem_init(&is_inside, 0, 0);
  sem_init(&may_leave, 0, 0);
  __xray_unpatch();
  if (strcmp(argv[1], "churn") == 0) churn(argv + 2);
  if (strcmp(argv[1], "fork-beside-walk") == 0) fork_beside_walk();
  if (strcmp(argv[1], "fork-inside-walk") == 0) fork_inside_walk();
  return 0;
}
