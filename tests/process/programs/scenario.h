/* What the programs in this folder share. Each holds several scenarios, picked by argv[1]. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct scenario {
  const char *name;
  void (*run)(void);
};

#define SCENARIO(function) {#function, function}

/* The program defines these; the last is empty. */
extern const struct scenario scenarios[];

/* The arguments after the scenario's name. */
extern char **arguments;

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
_Noreturn void fail(const char *file, int line, const char *condition);

/* Calls step() that many times. Each call allocates and frees one block. */
void work(int steps);

/* Starts a thread that calls and allocates, in functions other than step(), until the end. */
void start_busy_thread(void);

/* Sends a window, if the agent is on, and checks that it arrived. */
void flush(void);

/* Returns once the test has sent a line. */
void await_line(void);

/* Checks that the child exits with status 0. */
void await_child(pid_t child);

/* Prints the line at once. */
void say(const char *line);

int count_threads(void);
