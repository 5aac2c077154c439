/* `xray-agent serve`: the flags and the signals around sidecar/. */
#pragma once

#include "cli/command/command.h"

extern const struct xa_command xa_serve_command;
