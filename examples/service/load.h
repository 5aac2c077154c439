/* The shop's own customers: threads that send a fixed mix of requests and time the answers. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

enum { MOST_CLIENTS = 64 };

/* `rate` is in requests a second over all clients; at 0 they go as fast as they can. */
bool start_load(const struct sockaddr_in *address, unsigned clients, double rate);

/* Prints the throughput and the percentiles. False if a request failed. */
bool stop_load(void);
