/* A descriptor table that the host cannot see. It may then close what it likes, its own numbers
 * stay predictable, its pipes still see EOF, and nothing of ours reaches a child. */
#pragma once

/* Gives the calling thread an empty table of its own. Where the kernel or a sandbox refuses, the
 * thread goes on sharing the host's. */
void xa_private_files_enter(void);
