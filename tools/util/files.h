/* Small jobs on files and folders. Each returns false, with errno, where it fails. */
#ifndef TOOLS_CONVERT_FILES_H
#define TOOLS_CONVERT_FILES_H

#include <stdbool.h>
#include <stddef.h>

bool write_all(int fd, const void *bytes, size_t size);

/* "FOLDER/NAME", to be freed. */
char *path_join(const char *folder, const char *name);

/* `to` must be new. */
bool copy_file(const char *from, const char *to);

/* As `mkdir -p`. */
bool make_folders(const char *path);

/* As `rm -r`. It follows no link. */
bool remove_tree(const char *path);

#endif
