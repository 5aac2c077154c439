/* A command of the `xray-agent` program, as data. Parsing, --help, the manual page and the shell
 * completions all come from these rows, so that they cannot drift apart. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/macros.h"

#define XA_PROGRAM "xray-agent"

enum { XA_EXIT_OK = 0, XA_EXIT_FAILURE = 1, XA_EXIT_USAGE = 2 };

/* What the shell offers for a value. */
enum xa_completion {
  XA_COMPLETE_NOTHING,
  XA_COMPLETE_FILE,
  XA_COMPLETE_FOLDER,
  XA_COMPLETE_COMMAND, /* As operands, these also end the options. */
};

struct xa_flag {
  const char *name;  /* Without the dashes. */
  char letter;       /* 0 for none. */
  const char *value; /* Its name in the help, such as "DIR"; NULL for a switch. */
  const char *help;  /* One sentence, without the full stop. */
  enum xa_completion completion;
  bool repeatable;
};

struct xa_invocation;

struct xa_command {
  const char *name;
  const char *operands; /* As the usage line shows them. */
  enum xa_completion completion;
  const char *summary;     /* One line, without the full stop. */
  const char *description; /* Paragraphs, one to a line; the printer wraps them. */
  const char *examples;    /* Command lines, one to a line. */

  /* Each list ends with a row of zeros, and may be NULL. Every command also has --help. */
  const struct xa_flag *flags;
  const struct xa_flag *shared_flags;

  int (*run)(const struct xa_invocation *invocation); /* Returns the exit status. */
};

struct xa_given_flag {
  const struct xa_flag *flag;
  const char *value;
};

struct xa_invocation {
  const struct xa_command *command;
  char **operands; /* Ends with NULL. */
  size_t operand_count;
  struct xa_given_flag *given;
  size_t given_count;
};

/* The command's own flags, then the shared ones, then --help; NULL past the end. */
const struct xa_flag *xa_command_flag(const struct xa_command *command, size_t index);

/* `argv[0]` is the command's name. Prints what is wrong and returns false if the line is. */
bool xa_invocation_parse(struct xa_invocation *invocation, const struct xa_command *command,
                         int argc, char **argv);
void xa_invocation_free(struct xa_invocation *invocation);

/* The last value of the flag, "" for a switch, or NULL if it was not given. */
const char *xa_flag_value(const struct xa_invocation *invocation, const char *name);

/* Value number `index` of a repeatable flag; NULL past the end. */
const char *xa_flag_value_at(const struct xa_invocation *invocation, const char *name,
                             size_t index);

/* Prints the mistake and where the help is. Returns XA_EXIT_USAGE. `command` may be NULL. */
int xa_usage_error(const struct xa_command *command, const char *format, ...) XA_PRINTF(2, 3);
