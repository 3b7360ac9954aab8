/* `export --to tables`: a compressed file of JSON lines for each table, and their schema. */
#pragma once

#include "tools/pass/pass.h"

/* `folder` must be new or empty. Returns an enum exit_status. */
int export_tables(const char *path, const struct pass_flags *typed, const char *folder);
