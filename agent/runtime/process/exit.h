/* Sends the last window when the process exits. That is after the host's exit handlers, so that
 * they are profiled too; but an upload that needs the TLS library must come before that library's
 * own handler, and so goes first of all. */
#pragma once

/* On the thread that starts the agent. */
void xa_exit_install_handlers(void);

/* Once the TLS library is loaded. */
void xa_exit_precede_tls_clean_up(void);
