/* Does what its first argument says. */
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

int main(int argc, char **argv) {
  const char *order = argc > 1 ? argv[1] : "";
  if (strcmp(order, "environment") == 0) {
    for (char **entry = environ; *entry; entry++) puts(*entry);
  } else if (strcmp(order, "machine") == 0) {
    struct utsname system;
    uname(&system);
    puts(system.machine);
  } else if (strcmp(order, "echo") == 0) {
    for (int byte; (byte = getchar()) != EOF; fflush(stdout)) putchar(byte);
  } else if (strcmp(order, "fail") == 0) {
    fputs("failing\n", stderr);
    return 3;
  } else if (strcmp(order, "hang") == 0) {
    puts("hanging");
    fflush(stdout);
    for (;;) pause();
  }
  return 0;
}
