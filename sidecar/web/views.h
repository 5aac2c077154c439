/* Runs analysis/ over the chosen profiles, as the report commands do over files. */
#pragma once

#include "sidecar/http/incoming.h"

/* Answers with the view that `request->rest` names. */
void xa_web_send_view(struct xa_incoming *request);
