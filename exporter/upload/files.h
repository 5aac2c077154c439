/* Profiles as files in a folder. */
#pragma once

#include "exporter/profile/profile.h"

/* Writes TIME-SERVICE-PID-RUNTIME-SEQ.pb.gz, making the folder if need be. A reader never sees part
 * of a file. Returns 0 or a negative errno. */
int xa_write_profile_file(const char *folder, const char *service,
                          const struct xa_profile *profile);
