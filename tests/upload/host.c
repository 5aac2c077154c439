/* Does what its argument names, again and again until its stdin ends, and prints how often it
 * called work(). */
#include <dlfcn.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile block;

__attribute__((noinline)) static void work(void) {
  block = malloc(100);
  free(block);
}

/* A name server that never answers. It also keeps every look-up off the network. */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **result) {
  (void)name, (void)service, (void)hints, (void)result;
  for (;;) pause();
}

static void churn_environment(void) {
  for (int i = 0; i < 200; i++) {
    char name[16];
    snprintf(name, sizeof name, "NAME_%d", i);
    setenv(name, "value", 1);
  }
  clearenv();
}

static void fork_worker(void) {
  if (fork() == 0) {
    work();
    exit(0);
  }
  int status;
  if (wait(&status) < 0 || status != 0) abort();
}

/* OpenSSL then registers an exit handler that runs before the agent's. */
static void use_openssl(void) {
  int (*start)(unsigned long long, void *) =
      dlsym(dlopen("libssl.so.3", RTLD_NOW), "OPENSSL_init_ssl");
  if (!start || !start(0, NULL)) abort();
}

int main(int argc, char **argv) {
  const char *mode = argc > 1 ? argv[1] : "idle";
  int calls = 0;
  do {
    work();
    calls++;
    if (strcmp(mode, "setenv") == 0) churn_environment();
    if (strcmp(mode, "fork") == 0) fork_worker();
    if (strcmp(mode, "openssl") == 0) use_openssl();
    if (strcmp(mode, "close") == 0) closefrom(3);
  } while (poll(&(struct pollfd){.events = POLLIN}, 1, strcmp(mode, "setenv") ? 2 : 0) == 0);
  printf("%d\n", calls);
  return 0;
}
