/* A forked child profiles itself, under a new runtime id. vfork and posix_spawn run no handlers and
 * need none: the agent has nothing that exec would keep. */
#pragma once

/* Call it after the first malloc. The allocator's handlers are then older than ours, and so hold no
 * lock while ours run. */
void xa_fork_install_handlers(void);
