/* Inside the analysis: which file each descriptor of a process stands for, and when. */
#pragma once

#include "tools/analysis/sums.h"

/* The file of a descriptor as of `since_ns`, or NULL. */
struct file *descriptor_file(const struct descriptors *table, int64_t fd, int64_t since_ns);
/* When that was its name; INT64_MIN if that is not known. */
int64_t descriptor_named_ns(const struct descriptors *table, int64_t fd, int64_t since_ns);
/* Where to keep the file that stands for a descriptor with no name; NULL if it is too high. */
struct file **descriptor_stand_in(struct descriptors *table, int64_t fd);
/* The first is for a number that was free, and the second for one that may not have been. */
void descriptor_open(struct descriptors *table, int64_t fd, struct file *file,
                     const struct thread *opener, int64_t now_ns);
void descriptor_replace(struct descriptors *table, int64_t fd, struct file *file, int64_t now_ns);
/* For one that no call in the trace made. */
void descriptor_recall(struct descriptors *table, int64_t fd, struct file *file, int64_t named_ns);
/* For a new pipe or socket. The inode and the type, such as SOCK_STREAM, are 0 if they are not
 * known. */
void descriptor_identify(struct descriptors *table, int64_t fd, uint64_t inode, int socket_type);
int descriptor_socket_type(const struct descriptors *table, int64_t fd);
/* After an exec: makes it the pipe or socket with that inode, if the process had one. */
bool descriptor_recognize(struct descriptors *table, int64_t fd, const char *kind, uint64_t inode);
/* `opener` is NULL if the call chose the new number. */
void descriptor_copy(struct descriptors *table, int64_t from, int64_t to, struct file *file,
                     const struct thread *opener, int64_t now_ns);
/* Returns the file, or NULL. `previous_ns` is when the thread's last call on a file returned. */
struct file *descriptor_close(struct descriptors *table, int64_t fd, const struct thread *closer,
                              int64_t previous_ns, int64_t began_ns, int64_t now_ns);
/* Notes that the process itself opened it. `stack` may be NULL. */
void descriptor_set_opened_by(struct descriptors *table, int64_t fd, const struct stack *stack);
/* The file, if it is one of those and still open; else NULL. */
struct file *descriptor_left_open(const struct descriptors *table, int64_t fd,
                                  const struct stack **opened_by);
/* Where peers.c keeps the state of its connection; NULL if it has no file. From then on, the
 * process counts as a user of that. */
struct exchange **descriptor_exchange(struct descriptors *table, int64_t fd);
/* Whether it is a socket that is known to block. Setting that applies to its copies too. */
bool descriptor_blocks(const struct descriptors *table, int64_t fd);
void descriptor_set_blocking(struct descriptors *table, int64_t fd, bool blocks);
/* Gives another file to a descriptor and to its copies. */
void descriptor_rename(struct descriptors *table, int64_t fd, struct file *file);
void descriptors_close(struct descriptors *table, uint64_t first, uint64_t last, int64_t since_ns,
                       int64_t now_ns);
void descriptors_set_cwd(struct descriptors *table, const char *cwd, int64_t named_ns);
void descriptors_inherit(struct descriptors *child, const struct descriptors *parent,
                         int64_t since_ns);
/* The times are as for exchange_leave(). */
void descriptors_empty(struct descriptors *table, int64_t now_ns, int64_t unseen_ns);
/* Empties the table, and makes it `is_unknown`. */
void descriptors_forget(struct descriptors *table);
/* `flags` are those of libc_io:untracked. */
void descriptors_untrack(struct descriptors *table, unsigned flags);
/* For a new image. */
void descriptors_renew(struct descriptors *table, bool is_exec, int64_t now_ns);
void descriptors_free(struct descriptors *table);
