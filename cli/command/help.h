/* Everything that is generated from the table of commands. Each list ends with NULL. */
#pragma once

#include <stdio.h>

#include "cli/command/command.h"

#define XA_PROGRAM_SUMMARY "profile native programs, and find their stalls and leaks"

void xa_print_program_help(FILE *stream, const struct xa_command *const *commands);
void xa_print_command_help(const struct xa_command *command);

void xa_print_manual(const struct xa_command *const *commands);
void xa_print_bash_completion(const struct xa_command *const *commands);
void xa_print_zsh_completion(const struct xa_command *const *commands);
