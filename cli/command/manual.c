/* The manual page, in roff. */
#include "base/version.h"
#include "cli/command/help.h"

/* Prints `text` with `separator` between its lines. */
static void print_roff(const char *text, const char *separator) {
  fputs("\\&", stdout);
  for (; *text; text++) {
    if (*text == '\n') {
      if (text[1]) printf("\n%s\\&", separator);
    } else if (*text == '-') {
      fputs("\\-", stdout);
    } else if (*text == '\\') {
      fputs("\\e", stdout);
    } else if (*text == '\'') {
      fputs("\\(aq", stdout);
    } else {
      putchar(*text);
    }
  }
}

static void print_flag(const struct xa_flag *flag) {
  fputs(".TP\n", stdout);
  if (flag->letter) printf("\\fB\\-%c\\fR, ", flag->letter);
  fputs("\\fB\\-\\-", stdout);
  print_roff(flag->name, "");
  fputs("\\fR", stdout);
  if (flag->value) printf(" \\fI%s\\fR", flag->value);
  putchar('\n');
  print_roff(flag->help, "");
  fputs(".\n", stdout);
}

static void print_command(const struct xa_command *command) {
  printf(".SS \"%s [OPTION]... ", command->name);
  print_roff(command->operands, "");
  fputs("\"\n", stdout);
  print_roff(command->summary, "");
  fputs(".\n", stdout);
  if (command->description) {
    fputs(".PP\n", stdout);
    print_roff(command->description, ".PP\n");
    putchar('\n');
  }
  for (size_t i = 0; xa_command_flag(command, i + 1); i++) print_flag(xa_command_flag(command, i));
  if (command->examples) {
    fputs(".PP\n.EX\n", stdout);
    print_roff(command->examples, "");
    fputs("\n.EE\n", stdout);
  }
}

void xa_print_manual(const struct xa_command *const *commands) {
  fputs(".TH XRAY\\-AGENT 1 \"\" \"xray\\-agent " XA_VERSION
        "\" \"User Commands\"\n"
        ".SH NAME\nxray\\-agent \\- " XA_PROGRAM_SUMMARY
        "\n"
        ".SH SYNOPSIS\n.B xray\\-agent\n\\fICOMMAND\\fR [\\fIOPTION\\fR]... [\\fIARGUMENT\\fR]...\n"
        ".br\n.B xray\\-agent\n\\fB\\-\\-help\\fR | \\fB\\-\\-version\\fR\n"
        ".SH COMMANDS\nEvery command also takes \\fB\\-h\\fR or \\fB\\-\\-help\\fR.\n",
        stdout);
  for (; *commands; commands++) print_command(*commands);
  fputs(
      ".SH ENVIRONMENT\n"
      ".TP\n.B XRAY_AGENT_TOKEN\nThe token of a server that needs one.\n"
      ".TP\n.B XRAY_AGENT_LIBRARY\nThe library that \\fBrun\\fR preloads.\n"
      ".TP\n.B NO_COLOR\nTurns colour off.\n"
      ".PP\n\\fBdoctor \\-\\-settings\\fR lists the settings of the agent itself.\n"
      ".SH EXIT STATUS\n"
      "0 on success, 1 if an input could not be read or \\fBdoctor\\fR found a problem, and 2 for\n"
      "a mistake in the command line. \\fBrun\\fR has the status of its command.\n",
      stdout);
}
