/* The web page, and the JSON that it draws. docs/web-page.md lists the routes. */
#pragma once

#include "sidecar/http/server.h"

/* The table's context is the store. */
extern const struct xa_route xa_web_routes[];
