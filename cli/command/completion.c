/* Completion scripts for bash and zsh. */
#include <string.h>

#include "cli/command/help.h"

static const char *const bash_actions[] = {
    [XA_COMPLETE_NOTHING] = "return",
    [XA_COMPLETE_FILE] = "action=-f",
    [XA_COMPLETE_FOLDER] = "action=-d",
    [XA_COMPLETE_COMMAND] = "action=-cf",
};

static const char *const zsh_actions[] = {
    [XA_COMPLETE_NOTHING] = " ",
    [XA_COMPLETE_FILE] = "_files",
    [XA_COMPLETE_FOLDER] = "_files -/",
    [XA_COMPLETE_COMMAND] = "_normal",
};

static void print_bash_command(const struct xa_command *command) {
  const struct xa_flag *flag;
  printf("    %s)\n      case $previous in\n", command->name);
  for (size_t i = 0; (flag = xa_command_flag(command, i)); i++) {
    if (!flag->value) continue;
    printf("        --%s", flag->name);
    if (flag->letter) printf(" | -%c", flag->letter);
    printf(") %s ;;\n", bash_actions[flag->completion]);
  }
  printf("        *)\n          words='");
  for (size_t i = 0; (flag = xa_command_flag(command, i)); i++) {
    printf("%s--%s", i ? " " : "", flag->name);
  }
  printf("'\n          [[ $current == -* ]] || %s\n          ;;\n      esac\n      ;;\n",
         bash_actions[command->completion]);
}

void xa_print_bash_completion(const struct xa_command *const *commands) {
  printf(
      "# shellcheck shell=bash\n_xray_agent() {\n"
      "  local current=$2 previous=$3 words='' action='' command=${COMP_WORDS[1]}\n"
      "  COMPREPLY=()\n  ((COMP_CWORD > 1)) || command=''\n  case $command in\n"
      "    '' | help) words='--help --version");
  for (size_t i = 0; commands[i]; i++) printf(" %s", commands[i]->name);
  printf("' ;;\n");
  for (size_t i = 0; commands[i]; i++) print_bash_command(commands[i]);
  printf(
      "  esac\n  if [[ $action ]]; then\n"
      "    mapfile -t COMPREPLY < <(compgen \"$action\" -- \"$current\")\n  else\n"
      "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n  fi\n}\n"
      "complete -o filenames -F _xray_agent " XA_PROGRAM "\n");
}

/* For a place inside single quotes and inside one of zsh's specifications. */
static void print_zsh_text(const char *text) {
  for (; *text; text++) {
    if (strchr("[]:\\", *text)) putchar('\\');
    if (*text == '\'') fputs("'\\'", stdout);
    putchar(*text);
  }
}

static void print_zsh_flag(const struct xa_flag *flag) {
  const char *repeat = flag->repeatable ? "'*'" : "";
  const char *equals = flag->value ? "=" : "";
  if (flag->letter) {
    printf("        %s{-%c%s,--%s%s}'[", repeat, flag->letter, flag->value ? "+" : "", flag->name,
           equals);
  } else {
    printf("        %s'--%s%s[", repeat, flag->name, equals);
  }
  print_zsh_text(flag->help);
  putchar(']');
  if (flag->value) {
    putchar(':');
    print_zsh_text(flag->value);
    printf(":%s", zsh_actions[flag->completion]);
  }
  printf("' \\\n");
}

void xa_print_zsh_completion(const struct xa_command *const *commands) {
  printf("#compdef " XA_PROGRAM "\n\nif ((CURRENT == 2)); then\n  local -a names=(\n");
  for (size_t i = 0; commands[i]; i++) {
    printf("    '%s:", commands[i]->name);
    print_zsh_text(commands[i]->summary);
    printf("'\n");
  }
  printf(
      "  )\n  _describe command names\nelse\n  shift words\n  ((CURRENT--))\n"
      "  case $words[1] in\n");
  for (size_t i = 0; commands[i]; i++) {
    const struct xa_command *command = commands[i];
    printf("    %s)\n      _arguments -s -S \\\n", command->name);
    const struct xa_flag *flag;
    for (size_t j = 0; (flag = xa_command_flag(command, j)); j++) print_zsh_flag(flag);
    printf("        '*:%sargument:%s'\n      ;;\n",
           command->completion == XA_COMPLETE_COMMAND ? "::" : "",
           zsh_actions[command->completion]);
  }
  printf("  esac\nfi\n");
}
