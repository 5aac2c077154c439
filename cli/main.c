/* The `xray-agent` program: its table of commands, and the way into them. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/version.h"
#include "cli/command/command.h"
#include "cli/command/help.h"
#include "cli/doctor/doctor.h"
#include "cli/reports/reports.h"
#include "cli/run/run.h"
#include "cli/serve/serve.h"
#include "cli/terminal/terminal.h"

static const struct xa_command generate_command;

static const struct xa_command *const commands[] = {
    &xa_run_command,    &xa_summary_command,
    &xa_top_command,    &xa_latency_command,
    &xa_slow_command,   &xa_leaks_command,
    &xa_doctor_command, &xa_serve_command,
    &generate_command,  NULL,
};

static int generate(const struct xa_invocation *invocation) {
  static const struct {
    const char *name;
    void (*print)(const struct xa_command *const *commands);
  } kinds[] = {
      {"man", xa_print_manual},
      {"bash", xa_print_bash_completion},
      {"zsh", xa_print_zsh_completion},
  };
  for (size_t i = 0; invocation->operand_count == 1 && i < XA_LENGTH(kinds); i++) {
    if (strcmp(invocation->operands[0], kinds[i].name) != 0) continue;
    kinds[i].print(commands);
    return XA_EXIT_OK;
  }
  return xa_usage_error(invocation->command, "name one of man, bash and zsh");
}

static const struct xa_command generate_command = {
    .name = "generate",
    .operands = "man|bash|zsh",
    .summary = "Print the manual page or a shell's completion script",
    .examples = "source <(xray-agent generate bash)",
    .run = generate,
};

static const struct xa_command *find_command(const char *name) {
  for (size_t i = 0; commands[i]; i++) {
    if (strcmp(commands[i]->name, name) == 0) return commands[i];
  }
  xa_usage_error(NULL, "unknown %s '%s'", name[0] == '-' ? "option" : "command", name);
  return NULL;
}

static int run_command(const struct xa_command *command, int argc, char **argv) {
  struct xa_invocation invocation;
  int status = XA_EXIT_OK;
  if (!xa_invocation_parse(&invocation, command, argc, argv)) {
    status = XA_EXIT_USAGE;
  } else if (xa_flag_value(&invocation, "help")) {
    xa_print_command_help(command);
  } else {
    status = command->run(&invocation);
  }
  xa_invocation_free(&invocation);
  return status;
}

static int dispatch(int argc, char **argv) {
  if (argc < 2) {
    xa_print_program_help(stderr, commands);
    return XA_EXIT_USAGE;
  }
  const char *word = argv[1];
  if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0) {
    puts(XA_PROGRAM " " XA_VERSION);
    return XA_EXIT_OK;
  }
  bool wants_help = !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help");
  if (wants_help && argc == 2) {
    xa_print_program_help(stdout, commands);
    return XA_EXIT_OK;
  }
  const struct xa_command *command = find_command(wants_help ? argv[2] : word);
  if (!command) return XA_EXIT_USAGE;
  if (!wants_help) return run_command(command, argc - 1, argv + 1);
  xa_print_command_help(command);
  return XA_EXIT_OK;
}

int main(int argc, char **argv) {
  int status = dispatch(argc, argv);
  if (fflush(stdout) == 0 && !ferror(stdout)) return status;
  xa_complain("cannot write the output: %s", strerror(errno));
  return XA_EXIT_FAILURE;
}
