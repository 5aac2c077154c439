/* Tells the governor which functions the timing is being spent on. Each thread notes one of its
 * timed entries in every so many, and the thread that uses up the allowance wakes the governor. */
#pragma once

#include <stdint.h>

#include "agent/calls/record/recorder.h"

/* The mean number of entries that one note stands for; 0 if there is no budget. */
extern XA_HIDDEN _Atomic uint32_t xa_meter_period;

/* How many entries of governed functions may still be timed. The governor refills it. */
extern XA_HIDDEN _Atomic int32_t xa_meter_allowance;

/* Counts one timed entry. Context: hooks, with the recorder claimed. */
void xa_meter_note(struct xa_recorder *self, uint32_t function);
