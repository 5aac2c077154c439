/* `xray-agent doctor`: why is my profile empty? */
#pragma once

#include "cli/command/command.h"

extern const struct xa_command xa_doctor_command;
