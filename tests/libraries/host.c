/* Plays a script of steps, each a word and its argument, on one library at a time. */
#include <dlfcn.h>
#include <err.h>
#include <poll.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <unistd.h>

enum { PAGE = 4096 };

static void *library;
static long events_by_object[256];

static void *find(void *where, const char *name) {
  void *symbol = dlsym(where, name);
  if (!symbol) errx(1, "%s", dlerror());
  return symbol;
}

static long call_agent(const char *name) {
  return ((int (*)(void))find(RTLD_DEFAULT, name))();
}

static void call(const char *name, long count) {
  ((void (*)(long))find(library, name))(count);
}

static void *base(void) {
  Dl_info info;
  return dladdr(find(library, "run"), &info) ? info.dli_fbase : NULL;
}

static void open_library(const char *path) {
  library = dlopen(path, RTLD_NOW);
  if (!library) errx(1, "%s", dlerror());
}

/* Keeps the next library from landing where this one was. */
static void close_and_occupy(void *page) {
  dlclose(library);
  if (mmap(page, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != page) {
    errx(1, "the library's place is taken");
  }
}

/* The code's old place holds data now, which looks just like the code. */
static void close_and_watch(void) {
  static char copy[PAGE];
  char *page = find(library, "run");
  page -= (uintptr_t)page % PAGE;
  memcpy(copy, page, PAGE);
  close_and_occupy(page);
  memcpy(page, copy, PAGE);
  call_agent("__xray_patch");
  call_agent("__xray_unpatch");
  puts(memcmp(page, copy, PAGE) == 0 ? "untouched" : "overwritten");
  page[0]++; /* Still writable. */
}

static void probe_until_told(void) {
  while (poll(&(struct pollfd){.events = POLLIN}, 1, 5) == 0) call("probe", 1);
}

static void hide_proc(void) {
  if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0 || mount("none", "/proc", "tmpfs", 0, "") != 0) {
    exit(77);
  }
}

__attribute__((xray_never_instrument)) static void count_event(int32_t id, int kind) {
  events_by_object[(uint32_t)id >> 24] += kind == 0;
}

static void print_events(void) {
  for (int object = 1; object < 256; object++) {
    if (events_by_object[object]) printf("object %d: %ld\n", object, events_by_object[object]);
  }
}

static void take_step(const char *step) {
  const char *argument = strchr(step, ' ') ? strchr(step, ' ') + 1 : "";
#define ON(word) if (strncmp(step, word, strlen(word)) == 0)
  ON("open") open_library(argument);
  ON("close") dlclose(library);
  ON("displace") close_and_occupy(base());
  ON("watch") close_and_watch();
  ON("run") call("run", atol(argument));
  ON("leak") call("leak", atol(argument));
  ON("probe") probe_until_told();
  ON("where") printf("%p\n", base());
  ON("call") printf("%s: %ld\n", argument, call_agent(argument));
  ON("flush") call_agent("xray_agent_flush");
  ON("look") call_agent("__xray_num_objects");
  ON("handle")((int (*)(void *))find(RTLD_DEFAULT, "__xray_set_handler"))((void *)count_event);
  ON("events") print_events();
  ON("rename") rename(argument, "plugin.so");
  ON("hide-proc") hide_proc();
}

/* "repeat N" plays the rest of the script N times, and flushes after the first tenth. */
int main(int argc, char **argv) {
  int next = 1;
  while (next < argc && strncmp(argv[next], "repeat ", 7) != 0) take_step(argv[next++]);
  long rounds = next < argc ? atol(argv[next] + 7) : 0;
  for (long round = 0; round < rounds; round++) {
    if (round == rounds / 10) take_step("flush");
    for (int i = next + 1; i < argc; i++) take_step(argv[i]);
  }
  return 0;
}
