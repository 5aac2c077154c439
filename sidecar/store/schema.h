/* The file's format, which every later release must go on opening. */
#pragma once

#include "sidecar/store/sql.h"

/* Readies a connection for writing, and brings an empty or older file up to date. Fails without
 * touching a file that is not ours or is newer. */
void xa_schema_open(struct xa_sql *sql);
