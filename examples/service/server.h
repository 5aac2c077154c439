/* Just enough HTTP/1.1 for the shop: GET with keep-alive, on a thread for each connection. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

/* Listens, and serves from then on. A port of 0 is replaced by the one that was free. On failure,
 * errno says why. */
bool start_server(struct sockaddr_in *address);
