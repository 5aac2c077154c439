// Prints its compiler's version and whether it has sleds, by way of an exception.
#include <cstdio>

extern "C" const char __start_xray_instr_map[] __attribute__((weak));

int main() {
  try {
    throw __clang_major__;
  } catch (int version) {
    std::printf("%d %s\n", version, __start_xray_instr_map ? "sleds" : "plain");
  }
}
