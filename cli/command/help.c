#include "cli/command/help.h"

#include <string.h>

#include "base/memory.h"
#include "cli/terminal/terminal.h"

enum { COMMAND_COLUMN = 12, FLAG_COLUMN = 26 };

void xa_print_program_help(FILE *stream, const struct xa_command *const *commands) {
  xa_print(stream, XA_PLAIN, XA_PROGRAM ": " XA_PROGRAM_SUMMARY "\n");
  xa_print(stream, XA_BOLD, "\nUsage:");
  xa_print(stream, XA_PLAIN, " " XA_PROGRAM " COMMAND [OPTION]... [ARGUMENT]...\n");
  xa_print(stream, XA_BOLD, "\nCommands:\n");
  for (; *commands; commands++) {
    fprintf(stream, "  %-*s", COMMAND_COLUMN - 2, (*commands)->name);
    xa_print_wrapped(stream, COMMAND_COLUMN, COMMAND_COLUMN, (*commands)->summary);
  }
  xa_print(stream, XA_BOLD, "\nOptions:\n");
  fputs(
      "  -h, --help     Show this help; after a command, show that command's\n"
      "  -V, --version  Show the version\n"
      "\nStart with: " XA_PROGRAM " run -- ./your-program\n",
      stream);
}

static void print_flag(const struct xa_flag *flag) {
  int column = flag->letter ? printf("  -%c, ", flag->letter) : printf("      ");
  column += printf("--%s%s%s", flag->name, flag->value ? " " : "", flag->value ? flag->value : "");
  if (column + 2 > FLAG_COLUMN) {
    putchar('\n');
    column = 0;
  }
  printf("%*s", FLAG_COLUMN - column, "");
  xa_print_wrapped(stdout, FLAG_COLUMN, FLAG_COLUMN, flag->help);
}

static void print_paragraphs(const char *text) {
  char *copy = text ? xa_strdup(text) : NULL;
  for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
    if (!*line) continue;
    putchar('\n');
    xa_print_wrapped(stdout, 0, 0, line);
  }
  xa_free(copy);
}

void xa_print_command_help(const struct xa_command *command) {
  xa_print(stdout, XA_BOLD, "Usage:");
  printf(" " XA_PROGRAM " %s [OPTION]... %s\n\n%s.\n", command->name, command->operands,
         command->summary);
  print_paragraphs(command->description);
  xa_print(stdout, XA_BOLD, "\nOptions:\n");
  const struct xa_flag *flag;
  for (size_t i = 0; (flag = xa_command_flag(command, i)); i++) print_flag(flag);
  if (!command->examples) return;
  xa_print(stdout, XA_BOLD, "\nExamples:\n");
  for (const char *line = command->examples; *line; line += *line == '\n') {
    size_t length = strcspn(line, "\n");
    printf("  %.*s\n", (int)length, line);
    line += length;
  }
}
