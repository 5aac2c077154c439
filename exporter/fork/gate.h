/* Keeps fork from copying work that is half done. A child inherits the locks of libcurl and of its
 * TLS library without the thread that holds them, so fork waits until no thread is inside the gate.
 * Nothing inside may wait for the network. */
#pragma once

#include <stdbool.h>

/* Until this is called the gate does nothing. Context: no thread is inside. */
void xa_fork_gate_install(void);

/* Not recursive. */
void xa_fork_gate_enter(void);
void xa_fork_gate_leave(void);

/* Every fork does this. A fork handler may do it earlier, before it takes locks of its own. */
void xa_fork_gate_close(void);

/* True in a child whose fork gave up waiting: what the gate guards cannot be trusted there. */
bool xa_fork_gate_was_forced(void);
