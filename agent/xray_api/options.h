/* XRAY_OPTIONS, and the log-file modes of Clang's runtime, which we decline. */
#pragma once

#include <stdbool.h>

/* Called as each module that is linked with the agent starts. */
void xa_xray_apply_options(void);

/* Whether patch_premain is set. */
bool xa_xray_patches_before_main(void);
