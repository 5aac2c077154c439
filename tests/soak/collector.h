/* A collector on loopback that keeps nothing but which windows of one process it has accepted. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

enum mood { MOOD_ACCEPTS, MOOD_REFUSES, MOOD_FAILS, MOOD_DROPS, MOOD_HANGS, MOOD_COUNT };

/* Returns its port, which stays reserved while it refuses connections. */
int collector_open(size_t most_windows);
void collector_watch(pid_t process);
void collector_set_mood(enum mood mood);
size_t collector_count_accepted(void);
