/* XRAY_OPTIONS, and the log-file modes of Clang's runtime, which we decline. */
#pragma once

/* Called as each module that is linked with the agent starts. */
void xa_xray_apply_options(void);
