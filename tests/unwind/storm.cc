// Threads throw, load libraries, call backtrace() and fork, all at once and all allocating.
#include <dlfcn.h>
#include <execinfo.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <thread>

namespace {

constexpr int kRounds = 150;

void throw_and_catch() {
  for (int i = 0; i < kRounds * 10; i++) {
    try {
      throw std::runtime_error("a message too long to be stored inline");
    } catch (const std::exception &) {
    }
  }
}

void trace_back() {
  for (int i = 0; i < kRounds; i++) {
    void *frames[16];
    std::free(backtrace_symbols(frames, backtrace(frames, 16)));
  }
}

void fork_and_allocate() {
  for (int i = 0; i < kRounds / 15; i++) {
    pid_t child = fork();
    if (child == 0) _exit(std::runtime_error("allocated in the child").what()[0] != 'a');
    int status;
    if (waitpid(child, &status, 0) != child || status != 0) std::abort();
  }
}

}  // namespace

extern "C" __attribute__((noinline)) void use_plugin(const char *path) {
  void *plugin = dlopen(path, RTLD_NOW);
  if (!plugin) std::abort();
  reinterpret_cast<void (*)()>(dlsym(plugin, "enter_plugin"))();
  dlclose(plugin);
}

int main(int argc, char **argv) {
  std::thread threads[] = {std::thread(throw_and_catch), std::thread(trace_back),
                           std::thread(fork_and_allocate)};
  for (int i = 0; i < kRounds; i++) {
    for (int plugin = 1; plugin < argc; plugin++) use_plugin(argv[plugin]);
  }
  for (auto &thread : threads) thread.join();
  std::puts("calm");
}
