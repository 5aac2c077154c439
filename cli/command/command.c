#include "cli/command/command.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "cli/terminal/terminal.h"

/* getopt_long() returns this plus the flag's index for a long option. */
enum { FIRST_LONG_CODE = 256 };

static const struct xa_flag help_flags[] = {
    {.name = "help", .letter = 'h', .help = "Show this help"},
    {0},
};

const struct xa_flag *xa_command_flag(const struct xa_command *command, size_t index) {
  const struct xa_flag *lists[] = {command->flags, command->shared_flags, help_flags};
  for (size_t i = 0; i < XA_LENGTH(lists); i++) {
    for (const struct xa_flag *flag = lists[i]; flag && flag->name; flag++) {
      if (index-- == 0) return flag;
    }
  }
  return NULL;
}

static const struct xa_flag *flag_of_code(const struct xa_command *command, int code) {
  if (code >= FIRST_LONG_CODE) return xa_command_flag(command, (size_t)(code - FIRST_LONG_CODE));
  const struct xa_flag *flag;
  for (size_t i = 0; code && (flag = xa_command_flag(command, i)); i++) {
    if (flag->letter == code) return flag;
  }
  return NULL;
}

static struct option *describe_for_getopt(const struct xa_command *command,
                                          struct xa_buffer *letters) {
  size_t count = 0;
  while (xa_command_flag(command, count)) count++;
  struct option *options = xa_alloc((count + 1) * sizeof *options);
  xa_buffer_printf(letters, "%s:", command->completion == XA_COMPLETE_COMMAND ? "+" : "");
  for (size_t i = 0; options && i < count; i++) {
    const struct xa_flag *flag = xa_command_flag(command, i);
    options[i] = (struct option){.name = flag->name,
                                 .has_arg = flag->value ? required_argument : no_argument,
                                 .val = FIRST_LONG_CODE + (int)i};
    if (flag->letter) xa_buffer_printf(letters, "%c%s", flag->letter, flag->value ? ":" : "");
  }
  return options;
}

static void explain_refusal(const struct xa_command *command, const char *word) {
  const struct xa_flag *flag = flag_of_code(command, optopt);
  if (flag && flag->value) {
    xa_usage_error(command, "--%s needs a value: %s", flag->name, flag->value);
  } else if (flag) {
    xa_usage_error(command, "--%s takes no value", flag->name);
  } else if (optopt) {
    xa_usage_error(command, "unknown option -%c", optopt);
  } else {
    xa_usage_error(command, "unknown option %s", word);
  }
}

static bool read_flags(struct xa_invocation *invocation, int argc, char **argv, const char *letters,
                       const struct option *options) {
  size_t capacity = 0;
  optind = 0;
  for (int code; (code = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
    const struct xa_flag *flag = flag_of_code(invocation->command, code);
    if (!flag) {
      explain_refusal(invocation->command, argv[optind - 1]);
      return false;
    }
    if (!XA_RESERVE(invocation->given, capacity, invocation->given_count + 1)) return false;
    invocation->given[invocation->given_count++] =
        (struct xa_given_flag){.flag = flag, .value = flag->value ? optarg : ""};
  }
  invocation->operands = argv + optind;
  invocation->operand_count = (size_t)(argc - optind);
  return true;
}

bool xa_invocation_parse(struct xa_invocation *invocation, const struct xa_command *command,
                         int argc, char **argv) {
  *invocation = (struct xa_invocation){.command = command};
  struct xa_buffer letters = {0};
  struct option *options = describe_for_getopt(command, &letters);
  bool parsed =
      options && !letters.failed && read_flags(invocation, argc, argv, letters.data, options);
  xa_free(options);
  xa_buffer_free(&letters);
  return parsed;
}

void xa_invocation_free(struct xa_invocation *invocation) {
  xa_free(invocation->given);
}

const char *xa_flag_value_at(const struct xa_invocation *invocation, const char *name,
                             size_t index) {
  for (size_t i = 0; i < invocation->given_count; i++) {
    const struct xa_given_flag *given = &invocation->given[i];
    if (strcmp(given->flag->name, name) == 0 && index-- == 0) return given->value;
  }
  return NULL;
}

const char *xa_flag_value(const struct xa_invocation *invocation, const char *name) {
  for (size_t i = invocation->given_count; i-- > 0;) {
    if (strcmp(invocation->given[i].flag->name, name) == 0) return invocation->given[i].value;
  }
  return NULL;
}

int xa_usage_error(const struct xa_command *command, const char *format, ...) {
  char mistake[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(mistake, sizeof mistake, format, arguments);
  va_end(arguments);
  xa_complain("%s", mistake);
  fprintf(stderr, "Try '" XA_PROGRAM " %s%s--help'.\n", command ? command->name : "",
          command ? " " : "");
  return XA_EXIT_USAGE;
}
