/* `xray-agent run`: profiles one command. */
#pragma once

#include "cli/command/command.h"

extern const struct xa_command xa_run_command;
