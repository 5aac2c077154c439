/* Moves what the threads have recorded into the ledger, while they keep running.
 * Context: any thread but a signal handler. Each function takes the reader's lock, which comes
 * after the sleds' lock, and which no host thread needs in order to record. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "agent/calls/tree/tree.h"

/* Takes the counters, and frees what ended threads and retired trees hold. Must run often enough
 * that a word-sized counter cannot wrap twice. */
void xa_harvest_counters(void);

/* Frees what ended threads and retired trees hold. */
void xa_harvest_leftovers(void);

/* Takes everything, and hands the ledger over; NULL if memory ran out, and then nothing is lost. */
struct xa_tree *xa_harvest_window(void);

/* What is recorded between a pause and a resume is thrown away. */
void xa_harvest_set_paused(bool paused);

/* Says whose calls each inline slot counts from now on. No sled may be adding to a slot that
 * changes hands: what it holds goes to its last owner. False, and nothing changes, if memory ran
 * out. */
bool xa_harvest_give_slots(const uint32_t owners[XA_INLINE_SLOTS]);

void xa_harvest_before_fork(void);
void xa_harvest_after_fork_in_parent(void);
void xa_harvest_after_fork_in_child(void);
