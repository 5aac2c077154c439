/* The tags of an upload: who the process is, and what the settings add. */
#pragma once

#include "exporter/profile/profile.h"
#include "settings/settings.h"

/* A list that ends with NULL, for xa_free(); NULL if memory ran out. The service comes first. */
const char **xa_upload_tags(const struct xa_settings *settings, const struct xa_profile *profile);

/* Gives the profile the user's own tags, for a server that takes it in as a file. */
void xa_comment_on_tags(const struct xa_settings *settings, struct xa_profile *profile);
