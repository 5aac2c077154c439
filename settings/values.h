/* Turns an option's text into its field of struct xa_settings. */
#pragma once

#include "base/buffer.h"
#include "settings/settings.h"
#include "settings/table.h"

/* 0, -EINVAL or -ENOMEM; the field is written only on success. `home` may be NULL. */
int xa_option_set(const struct xa_option *option, struct xa_settings *settings, const char *text,
                  const char *home);

void xa_option_free(const struct xa_option *option, struct xa_settings *settings);

/* Appends what the option takes, such as "a size from 1MiB to 1TiB". */
void xa_option_describe(const struct xa_option *option, struct xa_buffer *out);
