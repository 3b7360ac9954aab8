/* Small jobs on files and folders. Each returns false, with errno, where it fails. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool write_all(int fd, const void *bytes, size_t size);
bool write_at(int fd, const void *bytes, size_t size, uint64_t offset);
bool copy_range(int from, uint64_t from_offset, int to, uint64_t to_offset, uint64_t size);

/* "FOLDER/NAME", to be freed. */
char *path_join(const char *folder, const char *name);

/* `to` must be new. */
bool copy_file(const char *from, const char *to);

/* Whether a folder has a metadata file. */
bool is_trace(const char *path);

/* As `mkdir -p`. */
bool make_folders(const char *path);

/* As `rm -r`. It follows no link. */
bool remove_tree(const char *path);
