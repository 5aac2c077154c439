/* The log's way to stderr. The exporter's thread cannot see the host's descriptors, so lines from
 * the agent's threads wait in a queue for the governor. */
#pragma once

#include <stdint.h>

/* Becomes the log's sink. Lines go only to the file that is stderr now. */
void xa_log_relay_start(void);

/* Context: a thread that shares the host's descriptors. */
void xa_log_relay_flush(void);

/* Lines that found the queue or stderr full since the last call. */
uint32_t xa_log_relay_take_losses(void);

void xa_log_relay_after_fork_in_child(void);
