/* The list of recorders, and their births and deaths. Threads add themselves without a lock; only
 * the reader, under its own lock, walks the list and removes. Context: outside hooks. */
#pragma once

#include <stdbool.h>

#include "agent/calls/record/recorder.h"

/* Gives the calling thread, which has been adopted, a recorder. Context: also a signal handler. */
void xa_roster_enrol(void);

/* The calling thread has begun, and is given no recorder for now. */
void xa_roster_pass_over(void);

/* The calling thread is ending. Its recorder stays listed until it has been harvested. */
void xa_roster_sign_off(void);

/* Voids all that the parent's threads recorded, and gives the caller a recorder that knows only
 * which calls are open. */
void xa_roster_after_fork_in_child(void);

/* The newest; the rest follow through `next`. */
struct xa_recorder *xa_roster_first(void);

/* Frees a recorder that has ended or is void. */
void xa_roster_remove(struct xa_recorder *recorder);

/* Whether any thread has run the host's code without a recorder, as one does that pthread_create's
 * wrapper did not start. Its inline counters may never be read. */
bool xa_roster_has_met_stranger(void);
