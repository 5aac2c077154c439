/* The shop itself: what each endpoint does. It has a stall and a leak, planted for the profiler to
 * find. Any thread may call it. */
#pragma once

struct response {
  int status;
  char body[256];
};

void shop_open(void);

/* `target` is a request's path and query, such as "/search?q=lamp". */
void route_request(const char *target, struct response *response);
