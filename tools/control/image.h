/* A private copy of a buffer file, as a descriptor. Both exit with a message on failure. */
#pragma once

int image_of_file(const char *path);
/* Puts together the mappings that a core dump holds. */
int image_of_core(const char *path);
