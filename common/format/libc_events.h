/* The one table of the preload library's events. The wrappers get their declarations from it, and
 * readers their meanings, through libc.h.
 *
 *   X(provider, name, action, object, fields...)   the event libc_PROVIDER:NAME
 *   V(provider, name, variant, fields...)          a second class of that name, with other fields
 *
 * A field is (kind, name, meaning). Kinds are those of ctftrace.h; libc.h has the other words. */
#pragma once

/* clang-format off */
/* The last fields of a call that is timed. */
#define LIBC_RETURNS(meaning) (i64, ret, meaning), LIBC_ERROR, LIBC_DURATION
#define LIBC_CALL LIBC_RETURNS(NUMBER)
#define LIBC_OPENS LIBC_RETURNS(NEW_FD)
#define LIBC_MOVES LIBC_RETURNS(BYTES)

#define LIBC_ADDRESS (string, address, SOCKET_ADDRESS)
#define LIBC_ALIGNMENT (u64, alignment, BYTES)
#define LIBC_BATCH LIBC_FD, LIBC_FLAGS(MESSAGE_FLAGS), LIBC_BYTES, LIBC_ADDRESS
#define LIBC_BYTES (u64, bytes, BYTES)
#define LIBC_BOTH_ENDS (i32, in_fd, FD), (i32, out_fd, FD)
#define LIBC_COMMAND (string, command, COMMAND)
#define LIBC_COUNT (u64, count, BYTES)
#define LIBC_DIRFD (i32, dirfd, DIRFD)
#define LIBC_DURATION (u64, duration, NANOSECONDS)
#define LIBC_ERROR (i32, error, ERRNO)
#define LIBC_FD (i32, fd, FD)
#define LIBC_FD_RANGE (u32, first, NUMBER), (u32, last, NUMBER)
#define LIBC_FLAGS(meaning) (u32, flags, meaning)
#define LIBC_HANDLE (ptr, handle, ADDRESS)
#define LIBC_HELD_LOCK LIBC_LOCK_PTR, (i32, holder, NUMBER) /* Its tid as the wait began, or 0. */
#define LIBC_ID (u64, id, NUMBER)
#define LIBC_IN_PTR (ptr, in_ptr, ADDRESS)
#define LIBC_INODE (u64, inode, NUMBER) /* Of a pipe or a socket; 0 if it is not known. */
#define LIBC_IOVCNT (i32, iovcnt, NUMBER)
#define LIBC_LOCK_PTR (ptr, lock, ADDRESS)
#define LIBC_MAPS LIBC_IN_PTR, LIBC_SIZE, (u32, prot, PROTECTION), LIBC_FLAGS(MAP_FLAGS), LIBC_FD, \
  LIBC_OFFSET, LIBC_PTR, LIBC_ERROR
#define LIBC_MODE (u32, mode, FILE_MODE)
#define LIBC_MODE_TEXT (string, mode, TEXT)
#define LIBC_MUTEX_PTR (ptr, mutex, ADDRESS)
#define LIBC_NAME (string, name, TEXT)
#define LIBC_NAME_SPACE (i64, name_space, NUMBER)
#define LIBC_NEW_PATH (string, new_path, PATH)
#define LIBC_NMEMB (u64, nmemb, NUMBER)
#define LIBC_OBJECT (ptr, start, ADDRESS), (ptr, end, ADDRESS), (ptr, bias, ADDRESS), \
  (string, build_id, TEXT), LIBC_PATH
#define LIBC_OFFSET (i64, offset, OFFSET)
#define LIBC_OPTION (i32, level, SOCKET_LEVEL), (i32, option, SOCKET_OPTION), \
  (i32, value, NUMBER), LIBC_SMALL_SIZE
#define LIBC_ORIGIN (u32, origin, NUMBER)
#define LIBC_OWNER (i64, user, USER_ID), (i64, group, GROUP_ID)
#define LIBC_PATH (string, path, PATH)
#define LIBC_PID (i32, pid, PID)
#define LIBC_PIPE_ENDS (i32, read_fd, NEW_FD), (i32, write_fd, NEW_FD)
#define LIBC_PTHREAD (u64, thread, THREAD)
#define LIBC_PTR (ptr, ptr, ADDRESS)
#define LIBC_ROUTINE (ptr, routine, CODE_ADDRESS)
#define LIBC_SIZE (u64, size, BYTES)
#define LIBC_SMALL_SIZE (u32, size, BYTES)
#define LIBC_SOCKET_KIND (i32, domain, SOCKET_DOMAIN), (i32, type, SOCKET_TYPE)
#define LIBC_TWO_IDS(meaning) (i64, real, meaning), (i64, effective, meaning)
#define LIBC_TWO_PATHS_AT LIBC_DIRFD, LIBC_PATH, (i32, new_dirfd, DIRFD), LIBC_NEW_PATH
#define LIBC_WAIT LIBC_PID, (u32, options, WAIT_OPTIONS), (i32, status, WAIT_STATUS)

#define LIBC_EVENTS(X, V) \
  LIBC_MEMORY_EVENTS(X, V) LIBC_DESCRIPTOR_EVENTS(X, V) LIBC_TRANSFER_EVENTS(X, V) \
  LIBC_STREAM_EVENTS(X, V) LIBC_PATH_EVENTS(X, V) LIBC_SOCKET_EVENTS(X, V) LIBC_LOCK_EVENTS(X, V) \
  LIBC_THREAD_EVENTS(X, V) LIBC_PROCESS_EVENTS(X, V) LIBC_LOADER_EVENTS(X, V) \
  LIBC_FUNCTION_EVENTS(X, V) LIBC_SPECIAL_DESCRIPTOR_EVENTS(X, V) LIBC_ATTRIBUTE_EVENTS(X, V) \
  LIBC_TREE_EVENTS(X, V) LIBC_MOUNT_EVENTS(X, V) LIBC_OPTION_EVENTS(X, V) LIBC_USER_EVENTS(X, V) \
  LIBC_SPAWN_EVENTS(X, V) LIBC_RARE_TRANSFER_EVENTS(X, V) LIBC_BATCH_EVENTS(X, V) \
  LIBC_RARE_WAIT_EVENTS(X, V)

#define LIBC_MEMORY_EVENTS(X, V) \
  X(mem, malloc, ALLOCATE, 0, LIBC_SIZE, LIBC_PTR, LIBC_ERROR, LIBC_ORIGIN) \
  V(mem, malloc, small, LIBC_SMALL_SIZE, LIBC_PTR) \
  X(mem, calloc, ALLOCATE, 0, LIBC_NMEMB, LIBC_SIZE, LIBC_PTR, LIBC_ERROR, LIBC_ORIGIN) \
  V(mem, calloc, small, (u32, nmemb, NUMBER), LIBC_SMALL_SIZE, LIBC_PTR) \
  X(mem, realloc, REALLOCATE, 0, LIBC_IN_PTR, LIBC_SIZE, LIBC_PTR, LIBC_ERROR, LIBC_ORIGIN) \
  V(mem, realloc, small, LIBC_IN_PTR, LIBC_SMALL_SIZE, LIBC_PTR) \
  X(mem, reallocarray, REALLOCATE, 0, LIBC_IN_PTR, LIBC_NMEMB, LIBC_SIZE, LIBC_PTR, LIBC_ERROR) \
  X(mem, posix_memalign, ALLOCATE, 0, LIBC_ALIGNMENT, LIBC_SIZE, LIBC_PTR, LIBC_ERROR) \
  X(mem, aligned_alloc, ALLOCATE, 0, LIBC_ALIGNMENT, LIBC_SIZE, LIBC_PTR, LIBC_ERROR) \
  X(mem, memalign, ALLOCATE, 0, LIBC_ALIGNMENT, LIBC_SIZE, LIBC_PTR, LIBC_ERROR) \
  X(mem, valloc, ALLOCATE, 0, LIBC_ALIGNMENT, LIBC_SIZE, LIBC_PTR, LIBC_ERROR) \
  X(mem, pvalloc, ALLOCATE, 0, LIBC_ALIGNMENT, LIBC_SIZE, LIBC_PTR, LIBC_ERROR) \
  X(mem, free, FREE, 0, LIBC_PTR) \
  X(mem, new, ALLOCATE, 0, LIBC_SIZE, LIBC_PTR, LIBC_ERROR, LIBC_ORIGIN) \
  V(mem, new, small, LIBC_SMALL_SIZE, LIBC_PTR) \
  X(mem, delete, FREE, 0, LIBC_PTR) \
  X(mem, sample, SAMPLE, 0, (string, call, TEXT), LIBC_SIZE, LIBC_PTR, LIBC_ID) \
  X(mem, free_sample, FREE_SAMPLE, 0, LIBC_PTR, LIBC_ID) \
  X(mem, other_allocator, OTHER_ALLOCATOR, 0, (ptr, function, CODE_ADDRESS)) \
  X(mem, mmap, MAP, 0, LIBC_MAPS) \
  V(mem, mmap, for_heap, LIBC_MAPS, (u8, for_heap, NUMBER)) \
  X(mem, mremap, REMAP, 0, LIBC_IN_PTR, (u64, in_size, BYTES), LIBC_SIZE, LIBC_FLAGS(FLAGS), \
    LIBC_PTR, LIBC_ERROR) \
  X(mem, munmap, UNMAP, 0, LIBC_PTR, LIBC_SIZE) \
  V(mem, munmap, failed, LIBC_PTR, LIBC_SIZE, LIBC_ERROR)

#define LIBC_DESCRIPTOR_EVENTS(X, V) \
  X(io, inherited, INHERITED, 0, LIBC_FD, LIBC_PATH) \
  X(io, open, OPEN, 0, LIBC_PATH, LIBC_FLAGS(OPEN_FLAGS), LIBC_MODE, LIBC_OPENS) \
  X(io, creat, OPEN, 0, LIBC_PATH, LIBC_FLAGS(OPEN_FLAGS), LIBC_MODE, LIBC_OPENS) \
  X(io, openat, OPEN, 0, LIBC_DIRFD, LIBC_PATH, LIBC_FLAGS(OPEN_FLAGS), LIBC_MODE, LIBC_OPENS) \
  X(io, shm_open, OPEN_SHARED, 0, LIBC_PATH, LIBC_FLAGS(OPEN_FLAGS), LIBC_MODE, LIBC_OPENS) \
  X(io, mkstemp, OPEN, 0, LIBC_PATH, LIBC_FLAGS(DESCRIPTOR_FLAGS), LIBC_OPENS) \
  X(io, mkostemp, OPEN, 0, LIBC_PATH, LIBC_FLAGS(DESCRIPTOR_FLAGS), LIBC_OPENS) \
  X(io, mkstemps, OPEN, 0, LIBC_PATH, LIBC_FLAGS(DESCRIPTOR_FLAGS), LIBC_OPENS) \
  X(io, mkostemps, OPEN, 0, LIBC_PATH, LIBC_FLAGS(DESCRIPTOR_FLAGS), LIBC_OPENS) \
  X(io, opendir, OPEN, 0, LIBC_PATH, LIBC_OPENS) \
  X(io, memfd_create, OPEN_UNNAMED, "memfd", (string, path, TEXT), LIBC_FLAGS(FLAGS), LIBC_OPENS) \
  X(io, eventfd, OPEN_UNNAMED, 0, LIBC_FLAGS(DESCRIPTOR_FLAGS), LIBC_OPENS) \
  X(io, signalfd, OPEN_UNNAMED, 0, LIBC_FLAGS(DESCRIPTOR_FLAGS), LIBC_OPENS) \
  X(io, timerfd_create, OPEN_UNNAMED, "timerfd", LIBC_FLAGS(DESCRIPTOR_FLAGS), LIBC_OPENS) \
  X(io, inotify_init, OPEN_UNNAMED, "inotify", LIBC_FLAGS(DESCRIPTOR_FLAGS), LIBC_OPENS) \
  X(io, inotify_init1, OPEN_UNNAMED, "inotify", LIBC_FLAGS(DESCRIPTOR_FLAGS), LIBC_OPENS) \
  X(io, pipe, PIPE, 0, LIBC_PIPE_ENDS, LIBC_FLAGS(DESCRIPTOR_FLAGS), LIBC_INODE, LIBC_CALL) \
  X(io, pipe2, PIPE, 0, LIBC_PIPE_ENDS, LIBC_FLAGS(DESCRIPTOR_FLAGS), LIBC_INODE, LIBC_CALL) \
  X(io, dup, DUP, 0, LIBC_FD, LIBC_FLAGS(DESCRIPTOR_FLAGS), LIBC_OPENS) \
  X(io, dup2, DUP, 0, LIBC_FD, LIBC_FLAGS(DESCRIPTOR_FLAGS), LIBC_OPENS) \
  X(io, dup3, DUP, 0, LIBC_FD, LIBC_FLAGS(DESCRIPTOR_FLAGS), LIBC_OPENS) \
  X(io, fcntl, FCNTL, 0, LIBC_FD, (i32, cmd, FCNTL_COMMAND), (i32, arg, NUMBER), LIBC_CALL) \
  X(io, ioctl, OTHER, 0, LIBC_FD, (u32, request, IOCTL_REQUEST), (i32, arg, NUMBER), LIBC_CALL) \
  X(io, close, CLOSE, 0, LIBC_FD, LIBC_CALL) \
  X(io, closedir, CLOSE, 0, LIBC_FD, LIBC_CALL) \
  X(io, close_range, CLOSE_RANGE, 0, LIBC_FD_RANGE, LIBC_FLAGS(FLAGS), LIBC_CALL) \
  X(io, closefrom, CLOSE_RANGE, 0, LIBC_FD_RANGE, LIBC_FLAGS(FLAGS), LIBC_CALL)

#define LIBC_TRANSFER_EVENTS(X, V) \
  X(io, read, READ, 0, LIBC_FD, LIBC_COUNT, LIBC_MOVES) \
  X(io, write, WRITE, 0, LIBC_FD, LIBC_COUNT, LIBC_MOVES) \
  X(io, pread, READ, 0, LIBC_FD, LIBC_COUNT, LIBC_OFFSET, LIBC_MOVES) \
  X(io, pwrite, WRITE, 0, LIBC_FD, LIBC_COUNT, LIBC_OFFSET, LIBC_MOVES) \
  X(io, readv, READ, 0, LIBC_FD, LIBC_IOVCNT, LIBC_MOVES) \
  X(io, writev, WRITE, 0, LIBC_FD, LIBC_IOVCNT, LIBC_MOVES) \
  X(io, preadv, READ, 0, LIBC_FD, LIBC_IOVCNT, LIBC_OFFSET, LIBC_MOVES) \
  X(io, preadv2, READ, 0, LIBC_FD, LIBC_IOVCNT, LIBC_OFFSET, LIBC_MOVES) \
  X(io, pwritev, WRITE, 0, LIBC_FD, LIBC_IOVCNT, LIBC_OFFSET, LIBC_MOVES) \
  X(io, pwritev2, WRITE, 0, LIBC_FD, LIBC_IOVCNT, LIBC_OFFSET, LIBC_MOVES) \
  X(io, sendfile, TRANSFER, 0, LIBC_BOTH_ENDS, LIBC_COUNT, LIBC_MOVES) \
  X(io, copy_file_range, TRANSFER, 0, LIBC_BOTH_ENDS, LIBC_COUNT, LIBC_MOVES) \
  X(io, splice, TRANSFER, 0, LIBC_BOTH_ENDS, LIBC_COUNT, LIBC_MOVES) \
  X(io, stdio_read, READ, 0, LIBC_FD, LIBC_COUNT, LIBC_MOVES) \
  X(io, stdio_write, WRITE_BUFFER, 0, LIBC_FD, LIBC_COUNT, LIBC_MOVES) \
  X(io, lseek, OTHER, 0, LIBC_FD, LIBC_OFFSET, (i32, whence, WHENCE), LIBC_RETURNS(OFFSET)) \
  X(io, fsync, OTHER, 0, LIBC_FD, LIBC_CALL) \
  X(io, fdatasync, OTHER, 0, LIBC_FD, LIBC_CALL) \
  X(io, flock, OTHER, 0, LIBC_FD, (i32, operation, FLOCK_OPERATION), LIBC_CALL)

#define LIBC_RARE_TRANSFER_EVENTS(X, V) \
  X(io, tee, TRANSFER, "copy", LIBC_BOTH_ENDS, LIBC_COUNT, LIBC_MOVES) \
  X(io, vmsplice, READ_OR_WRITE, 0, LIBC_FD, LIBC_IOVCNT, (u32, reads, NUMBER), LIBC_MOVES) \
  X(io, eventfd_read, READ, 0, LIBC_FD, LIBC_BYTES, LIBC_CALL) \
  X(io, eventfd_write, WRITE, 0, LIBC_FD, LIBC_BYTES, LIBC_CALL) \
  X(io, mq_receive, READ, 0, LIBC_FD, LIBC_BYTES, LIBC_CALL) \
  X(io, mq_timedreceive, READ, 0, LIBC_FD, LIBC_BYTES, LIBC_CALL) \
  X(io, mq_send, WRITE, 0, LIBC_FD, LIBC_BYTES, LIBC_CALL) \
  X(io, mq_timedsend, WRITE, 0, LIBC_FD, LIBC_BYTES, LIBC_CALL) \
  X(io, aio_read, START_READ, 0, LIBC_FD, LIBC_COUNT, LIBC_ID) \
  X(io, aio_write, START_WRITE, 0, LIBC_FD, LIBC_COUNT, LIBC_ID) \
  X(io, aio_done, FINISH, 0, LIBC_ID, (i64, ret, BYTES), LIBC_ERROR)

#define LIBC_BATCH_EVENTS(X, V) \
  X(net, sent_to, WRITE, 0, LIBC_BATCH) \
  X(net, received_from, READ, 0, LIBC_BATCH)

#define LIBC_RARE_WAIT_EVENTS(X, V) \
  X(io, lockf, OTHER, 0, LIBC_FD, (i32, operation, NUMBER), (i64, length, BYTES), LIBC_CALL) \
  X(io, fallocate, OTHER, 0, LIBC_FD, LIBC_OFFSET, (i64, length, BYTES), LIBC_CALL) \
  X(io, posix_fallocate, OTHER, 0, LIBC_FD, LIBC_OFFSET, (i64, length, BYTES), LIBC_CALL) \
  X(io, sync_file_range, OTHER, 0, LIBC_FD, LIBC_OFFSET, (i64, length, BYTES), LIBC_CALL) \
  X(io, syncfs, OTHER, 0, LIBC_FD, LIBC_CALL) \
  X(io, tcdrain, OTHER, 0, LIBC_FD, LIBC_CALL) \
  X(io, sync, OTHER, 0, LIBC_CALL) \
  X(io, msync, OTHER, 0, LIBC_SIZE, LIBC_FLAGS(FLAGS), LIBC_CALL) \
  X(io, aio_suspend, IDLE_WAIT, "poll", LIBC_CALL) \
  X(net, gai_suspend, IDLE_WAIT, "poll", LIBC_RETURNS(LOOKUP_ERROR)) \
  X(net, getnameinfo, OTHER, 0, LIBC_ADDRESS, LIBC_RETURNS(LOOKUP_ERROR)) \
  X(lock, semop, LOCK_WAIT, "semaphore", LIBC_ID, LIBC_CALL) \
  X(lock, semtimedop, LOCK_WAIT, "semaphore", LIBC_ID, LIBC_CALL) \
  X(lock, msgsnd, LOCK_WAIT, "queue", LIBC_ID, LIBC_CALL) \
  X(lock, msgrcv, IDLE_WAIT, "queue", LIBC_ID, LIBC_MOVES) \
  X(lock, pause, IDLE_WAIT, "signal", LIBC_CALL) \
  X(lock, sigpause, IDLE_WAIT, "signal", LIBC_CALL) \
  X(lock, sigsuspend, IDLE_WAIT, "signal", LIBC_CALL) \
  X(lock, sigwait, IDLE_WAIT, "signal", (i32, signal, SIGNAL), LIBC_CALL) \
  X(lock, sigwaitinfo, IDLE_WAIT, "signal", (i32, signal, SIGNAL), LIBC_CALL) \
  X(lock, sigtimedwait, IDLE_WAIT, "signal", (i32, signal, SIGNAL), LIBC_CALL)

#define LIBC_STREAM_EVENTS(X, V) \
  X(io, fopen, OPEN, 0, LIBC_PATH, LIBC_MODE_TEXT, LIBC_FLAGS(OPEN_FLAGS), LIBC_OPENS) \
  X(io, freopen, REOPEN, 0, LIBC_FD, LIBC_PATH, LIBC_MODE_TEXT, LIBC_FLAGS(OPEN_FLAGS), \
    LIBC_OPENS) \
  X(io, fdopen, STREAM, 0, LIBC_FD, LIBC_MODE_TEXT, LIBC_RETURNS(FD)) \
  X(io, tmpfile, OPEN_UNNAMED, 0, LIBC_OPENS) \
  X(io, fclose, CLOSE, 0, LIBC_FD, LIBC_CALL) \
  X(io, fread, STREAM, 0, LIBC_FD, LIBC_SIZE, LIBC_NMEMB, LIBC_CALL) \
  X(io, fwrite, STREAM, 0, LIBC_FD, LIBC_SIZE, LIBC_NMEMB, LIBC_CALL) \
  X(io, fgets, STREAM, 0, LIBC_FD, LIBC_MOVES) \
  X(io, getline, STREAM, 0, LIBC_FD, LIBC_MOVES) \
  X(io, getdelim, STREAM, 0, LIBC_FD, LIBC_MOVES) \
  X(io, fputs, STREAM, 0, LIBC_FD, LIBC_CALL) \
  X(io, puts, STREAM, 0, LIBC_FD, LIBC_CALL) \
  X(io, fflush, STREAM, 0, LIBC_FD, LIBC_CALL) \
  X(io, printf, STREAM, 0, LIBC_FD, LIBC_MOVES) \
  X(io, fprintf, STREAM, 0, LIBC_FD, LIBC_MOVES) \
  X(io, dprintf, STREAM, 0, LIBC_FD, LIBC_MOVES) \
  X(io, vprintf, STREAM, 0, LIBC_FD, LIBC_MOVES) \
  X(io, vfprintf, STREAM, 0, LIBC_FD, LIBC_MOVES) \
  X(io, vdprintf, STREAM, 0, LIBC_FD, LIBC_MOVES)

#define LIBC_PATH_EVENTS(X, V) \
  X(io, stat, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, lstat, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, fstat, OTHER, 0, LIBC_FD, LIBC_CALL) \
  X(io, fstatat, OTHER, 0, LIBC_DIRFD, LIBC_PATH, LIBC_FLAGS(AT_FLAGS), LIBC_CALL) \
  X(io, statx, OTHER, 0, LIBC_DIRFD, LIBC_PATH, LIBC_FLAGS(AT_FLAGS), LIBC_CALL) \
  X(io, access, OTHER, 0, LIBC_PATH, (u32, mode, ACCESS_MODE), LIBC_CALL) \
  X(io, faccessat, OTHER, 0, LIBC_DIRFD, LIBC_PATH, (u32, mode, ACCESS_MODE), LIBC_CALL) \
  X(io, readlink, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, readlinkat, OTHER, 0, LIBC_DIRFD, LIBC_PATH, LIBC_CALL) \
  X(io, truncate, OTHER, 0, LIBC_PATH, (i64, length, BYTES), LIBC_CALL) \
  X(io, ftruncate, OTHER, 0, LIBC_FD, (i64, length, BYTES), LIBC_CALL) \
  X(io, chmod, OTHER, 0, LIBC_PATH, LIBC_MODE, LIBC_CALL) \
  X(io, mkdir, OTHER, 0, LIBC_PATH, LIBC_MODE, LIBC_CALL) \
  X(io, mkdirat, OTHER, 0, LIBC_DIRFD, LIBC_PATH, LIBC_MODE, LIBC_CALL) \
  X(io, unlink, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, remove, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, rmdir, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, chroot, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, unlinkat, OTHER, 0, LIBC_DIRFD, LIBC_PATH, LIBC_FLAGS(AT_FLAGS), LIBC_CALL) \
  X(io, chdir, CHDIR, 0, LIBC_PATH, LIBC_CALL) \
  X(io, fchdir, FCHDIR, 0, LIBC_FD, LIBC_CALL) \
  X(io, rename, RENAME, 0, LIBC_PATH, LIBC_NEW_PATH, LIBC_CALL) \
  X(io, link, OTHER, 0, LIBC_PATH, LIBC_NEW_PATH, LIBC_CALL) \
  X(io, symlink, SYMLINK, 0, LIBC_PATH, LIBC_NEW_PATH, LIBC_CALL) \
  X(io, renameat, RENAME, 0, LIBC_TWO_PATHS_AT, LIBC_FLAGS(RENAME_FLAGS), LIBC_CALL) \
  X(io, renameat2, RENAME, 0, LIBC_TWO_PATHS_AT, LIBC_FLAGS(RENAME_FLAGS), LIBC_CALL) \
  X(io, linkat, OTHER, 0, LIBC_TWO_PATHS_AT, LIBC_FLAGS(AT_FLAGS), LIBC_CALL)

#define LIBC_SOCKET_EVENTS(X, V) \
  X(net, socket, SOCKET, 0, LIBC_SOCKET_KIND, (i32, protocol, NUMBER), LIBC_INODE, LIBC_OPENS) \
  X(net, socketpair, SOCKET_PAIR, 0, LIBC_SOCKET_KIND, (i32, fd, NEW_FD), (i32, peer_fd, NEW_FD), \
    LIBC_INODE, (u64, peer_inode, NUMBER), LIBC_CALL) \
  X(net, bind, BIND, 0, LIBC_FD, LIBC_ADDRESS, (string, chosen, SOCKET_ADDRESS), LIBC_CALL) \
  X(net, connect, CONNECT, 0, LIBC_FD, LIBC_ADDRESS, LIBC_CALL) \
  X(net, listen, OTHER, 0, LIBC_FD, (i32, backlog, NUMBER), LIBC_CALL) \
  X(net, accept, ACCEPT, 0, LIBC_FD, LIBC_ADDRESS, LIBC_FLAGS(SOCKET_FLAGS), LIBC_INODE, \
    LIBC_OPENS) \
  X(net, accept4, ACCEPT, 0, LIBC_FD, LIBC_ADDRESS, LIBC_FLAGS(SOCKET_FLAGS), LIBC_INODE, \
    LIBC_OPENS) \
  X(net, shutdown, OTHER, 0, LIBC_FD, (i32, how, SHUTDOWN_MODE), LIBC_CALL) \
  X(net, send, WRITE, 0, LIBC_FD, LIBC_COUNT, LIBC_FLAGS(MESSAGE_FLAGS), LIBC_MOVES) \
  X(net, recv, READ, 0, LIBC_FD, LIBC_COUNT, LIBC_FLAGS(MESSAGE_FLAGS), LIBC_MOVES) \
  X(net, sendto, WRITE, 0, LIBC_FD, LIBC_COUNT, LIBC_FLAGS(MESSAGE_FLAGS), LIBC_ADDRESS, \
    LIBC_MOVES) \
  X(net, recvfrom, READ, 0, LIBC_FD, LIBC_COUNT, LIBC_FLAGS(MESSAGE_FLAGS), LIBC_ADDRESS, \
    LIBC_MOVES) \
  X(net, sendmsg, WRITE, 0, LIBC_FD, LIBC_FLAGS(MESSAGE_FLAGS), LIBC_ADDRESS, LIBC_MOVES) \
  X(net, recvmsg, READ, 0, LIBC_FD, LIBC_FLAGS(MESSAGE_FLAGS), LIBC_ADDRESS, LIBC_MOVES) \
  X(net, sendmmsg, WRITE, 0, LIBC_BATCH, (u64, other_bytes, BYTES), LIBC_CALL) \
  X(net, recvmmsg, READ, 0, LIBC_BATCH, (u64, other_bytes, BYTES), LIBC_CALL) \
  X(net, poll, IDLE_WAIT, "poll", (u32, nfds, NUMBER), LIBC_CALL) \
  X(net, ppoll, IDLE_WAIT, "poll", (u32, nfds, NUMBER), LIBC_CALL) \
  X(net, select, IDLE_WAIT, "poll", (u32, nfds, NUMBER), LIBC_CALL) \
  X(net, pselect, IDLE_WAIT, "poll", (u32, nfds, NUMBER), LIBC_CALL) \
  X(net, epoll_create, OPEN_UNNAMED, "epoll", LIBC_FLAGS(DESCRIPTOR_FLAGS), LIBC_OPENS) \
  X(net, epoll_create1, OPEN_UNNAMED, "epoll", LIBC_FLAGS(DESCRIPTOR_FLAGS), LIBC_OPENS) \
  X(net, epoll_ctl, OTHER, 0, LIBC_FD, (i32, operation, EPOLL_OPERATION), (i32, target_fd, FD), \
    LIBC_CALL) \
  X(net, epoll_wait, IDLE_WAIT, "poll", LIBC_FD, LIBC_CALL) \
  X(net, epoll_pwait, IDLE_WAIT, "poll", LIBC_FD, LIBC_CALL) \
  X(net, epoll_pwait2, IDLE_WAIT, "poll", LIBC_FD, LIBC_CALL) \
  X(net, getaddrinfo, LOOK_UP, 0, (string, node, TEXT), (string, service, TEXT), LIBC_ADDRESS, \
    LIBC_RETURNS(LOOKUP_ERROR))

#define LIBC_SPECIAL_DESCRIPTOR_EVENTS(X, V) \
  X(io, acquired, ACQUIRED, 0, (i32, fd, NEW_FD), LIBC_PATH) \
  X(io, untracked, UNTRACKED, 0, (u64, flags, CLONE_FLAGS)) \
  X(io, openat2, OPEN, 0, LIBC_DIRFD, LIBC_PATH, LIBC_FLAGS(OPEN_FLAGS), LIBC_MODE, \
    (u64, resolve, RESOLVE_FLAGS), LIBC_OPENS) \
  X(io, posix_openpt, OPEN, 0, LIBC_PATH, LIBC_FLAGS(OPEN_FLAGS), LIBC_OPENS) \
  X(io, getpt, OPEN, 0, LIBC_PATH, LIBC_FLAGS(OPEN_FLAGS), LIBC_OPENS) \
  X(io, openpty, OTHER, 0, (i32, fd, NEW_FD), (i32, peer_fd, NEW_FD), LIBC_CALL) \
  X(io, open_by_handle_at, OTHER, 0, LIBC_FD, LIBC_FLAGS(OPEN_FLAGS), LIBC_OPENS) \
  X(io, pidfd_open, OPEN_UNNAMED, "pidfd", LIBC_PID, LIBC_FLAGS(FLAGS), LIBC_OPENS) \
  X(io, pidfd_getfd, OTHER, 0, LIBC_FD, (i32, target_fd, NUMBER), LIBC_OPENS) \
  X(io, fanotify_init, OPEN_UNNAMED, "fanotify", LIBC_FLAGS(FLAGS), LIBC_OPENS) \
  X(io, mq_open, OPEN_UNNAMED, "queue", (string, path, TEXT), LIBC_FLAGS(OPEN_FLAGS), LIBC_MODE, \
    LIBC_OPENS) \
  X(io, mq_close, CLOSE, 0, LIBC_FD, LIBC_CALL) \
  X(io, endmntent, CLOSE, 0, LIBC_FD, LIBC_CALL) \
  X(io, setmntent, OPEN, 0, LIBC_PATH, LIBC_MODE_TEXT, LIBC_OPENS) \
  X(io, sem_open, OTHER, 0, LIBC_NAME, LIBC_FLAGS(OPEN_FLAGS), LIBC_MODE, LIBC_CALL) \
  X(io, shm_unlink, OTHER, 0, LIBC_NAME, LIBC_CALL) \
  X(io, sem_unlink, OTHER, 0, LIBC_NAME, LIBC_CALL) \
  X(io, mq_unlink, OTHER, 0, LIBC_NAME, LIBC_CALL) \
  X(io, catopen, OTHER, 0, LIBC_NAME, LIBC_CALL) \
  X(io, io_uring_setup, OPEN_UNNAMED, "io_uring", LIBC_OPENS) \
  X(io, perf_event_open, OPEN_UNNAMED, "perf_event", LIBC_OPENS) \
  X(io, landlock_create_ruleset, OPEN_UNNAMED, "landlock", LIBC_OPENS) \
  X(io, userfaultfd, OPEN_UNNAMED, 0, LIBC_OPENS) \
  X(io, memfd_secret, OPEN_UNNAMED, 0, LIBC_OPENS)

#define LIBC_ATTRIBUTE_EVENTS(X, V) \
  X(io, chown, OTHER, 0, LIBC_PATH, LIBC_OWNER, LIBC_CALL) \
  X(io, lchown, OTHER, 0, LIBC_PATH, LIBC_OWNER, LIBC_CALL) \
  X(io, fchownat, OTHER, 0, LIBC_DIRFD, LIBC_PATH, LIBC_OWNER, LIBC_FLAGS(AT_FLAGS), LIBC_CALL) \
  X(io, lchmod, OTHER, 0, LIBC_PATH, LIBC_MODE, LIBC_CALL) \
  X(io, fchmodat, OTHER, 0, LIBC_DIRFD, LIBC_PATH, LIBC_MODE, LIBC_FLAGS(AT_FLAGS), LIBC_CALL) \
  X(io, utime, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, utimes, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, lutimes, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, futimesat, OTHER, 0, LIBC_DIRFD, LIBC_PATH, LIBC_CALL) \
  X(io, utimensat, OTHER, 0, LIBC_DIRFD, LIBC_PATH, LIBC_FLAGS(AT_FLAGS), LIBC_CALL) \
  X(io, getxattr, OTHER, 0, LIBC_PATH, LIBC_NAME, LIBC_CALL) \
  X(io, lgetxattr, OTHER, 0, LIBC_PATH, LIBC_NAME, LIBC_CALL) \
  X(io, setxattr, OTHER, 0, LIBC_PATH, LIBC_NAME, LIBC_CALL) \
  X(io, lsetxattr, OTHER, 0, LIBC_PATH, LIBC_NAME, LIBC_CALL) \
  X(io, removexattr, OTHER, 0, LIBC_PATH, LIBC_NAME, LIBC_CALL) \
  X(io, lremovexattr, OTHER, 0, LIBC_PATH, LIBC_NAME, LIBC_CALL) \
  X(io, listxattr, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, llistxattr, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, statfs, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, statvfs, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, pathconf, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, ftok, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, euidaccess, OTHER, 0, LIBC_PATH, (u32, mode, ACCESS_MODE), LIBC_CALL) \
  X(io, name_to_handle_at, OTHER, 0, LIBC_DIRFD, LIBC_PATH, LIBC_FLAGS(AT_FLAGS), LIBC_CALL) \
  X(io, inotify_add_watch, OTHER, 0, LIBC_FD, LIBC_PATH, (u32, mask, INOTIFY_MASK), LIBC_CALL) \
  X(io, fanotify_mark, OTHER, 0, LIBC_FD, LIBC_DIRFD, LIBC_PATH, LIBC_FLAGS(FLAGS), LIBC_CALL)

#define LIBC_TREE_EVENTS(X, V) \
  X(io, mknod, OTHER, 0, LIBC_PATH, LIBC_MODE, LIBC_CALL) \
  X(io, mkfifo, OTHER, 0, LIBC_PATH, LIBC_MODE, LIBC_CALL) \
  X(io, mknodat, OTHER, 0, LIBC_DIRFD, LIBC_PATH, LIBC_MODE, LIBC_CALL) \
  X(io, mkfifoat, OTHER, 0, LIBC_DIRFD, LIBC_PATH, LIBC_MODE, LIBC_CALL) \
  X(io, symlinkat, SYMLINK, 0, (string, path, TEXT), LIBC_DIRFD, LIBC_NEW_PATH, LIBC_CALL) \
  X(io, mkdtemp, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, mktemp, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, tempnam, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, getcwd, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, realpath, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, canonicalize_file_name, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, scandir, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, ftw, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, nftw, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, fts_open, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, glob, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, scandirat, OTHER, 0, LIBC_DIRFD, LIBC_PATH, LIBC_CALL)

#define LIBC_MOUNT_EVENTS(X, V) \
  X(io, mount, OTHER, 0, (string, source, TEXT), LIBC_PATH, (string, type, TEXT), \
    (u64, flags, MOUNT_FLAGS), LIBC_CALL) \
  X(io, umount, OTHER, 0, LIBC_PATH, LIBC_FLAGS(UNMOUNT_FLAGS), LIBC_CALL) \
  X(io, umount2, OTHER, 0, LIBC_PATH, LIBC_FLAGS(UNMOUNT_FLAGS), LIBC_CALL) \
  X(io, pivot_root, OTHER, 0, LIBC_PATH, LIBC_NEW_PATH, LIBC_CALL) \
  X(io, swapon, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, swapoff, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, acct, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, quotactl, OTHER, 0, LIBC_PATH, LIBC_CALL) \
  X(io, open_tree, OPEN, 0, LIBC_DIRFD, LIBC_PATH, LIBC_OPENS) \
  X(io, fspick, OPEN, 0, LIBC_DIRFD, LIBC_PATH, LIBC_OPENS) \
  X(io, fsopen, OPEN_UNNAMED, 0, (string, path, TEXT), LIBC_OPENS) \
  X(io, fsmount, OPEN_UNNAMED, 0, LIBC_FD, LIBC_OPENS) \
  X(io, fsconfig, OTHER, 0, LIBC_FD, (u32, operation, NUMBER), LIBC_NAME, (string, value, TEXT), \
    LIBC_CALL) \
  X(io, move_mount, OTHER, 0, LIBC_TWO_PATHS_AT, LIBC_FLAGS(FLAGS), LIBC_CALL) \
  X(io, mount_setattr, OTHER, 0, LIBC_DIRFD, LIBC_PATH, LIBC_FLAGS(AT_FLAGS), LIBC_CALL)

#define LIBC_OPTION_EVENTS(X, V) \
  X(net, setsockopt, OTHER, 0, LIBC_FD, LIBC_OPTION, LIBC_CALL) \
  X(net, getsockopt, OTHER, 0, LIBC_FD, LIBC_OPTION, LIBC_CALL)

#define LIBC_USER_EVENTS(X, V) \
  X(proc, setuid, OTHER, 0, (i64, id, USER_ID), LIBC_CALL) \
  X(proc, seteuid, OTHER, 0, (i64, id, USER_ID), LIBC_CALL) \
  X(proc, setfsuid, OTHER, 0, (i64, id, USER_ID), LIBC_CALL) \
  X(proc, setgid, OTHER, 0, (i64, id, GROUP_ID), LIBC_CALL) \
  X(proc, setegid, OTHER, 0, (i64, id, GROUP_ID), LIBC_CALL) \
  X(proc, setfsgid, OTHER, 0, (i64, id, GROUP_ID), LIBC_CALL) \
  X(proc, setreuid, OTHER, 0, LIBC_TWO_IDS(USER_ID), LIBC_CALL) \
  X(proc, setregid, OTHER, 0, LIBC_TWO_IDS(GROUP_ID), LIBC_CALL) \
  X(proc, setresuid, OTHER, 0, LIBC_TWO_IDS(USER_ID), (i64, saved, USER_ID), LIBC_CALL) \
  X(proc, setresgid, OTHER, 0, LIBC_TWO_IDS(GROUP_ID), (i64, saved, GROUP_ID), LIBC_CALL) \
  X(proc, setgroups, OTHER, 0, (u64, count, NUMBER), LIBC_CALL) \
  X(proc, initgroups, OTHER, 0, LIBC_NAME, (i64, id, GROUP_ID), LIBC_CALL)

#define LIBC_LOCK_EVENTS(X, V) \
  X(lock, pthread_mutex_lock, LOCK_WAIT, "mutex", LIBC_HELD_LOCK, LIBC_CALL) \
  X(lock, pthread_mutex_timedlock, LOCK_WAIT, "mutex", LIBC_HELD_LOCK, LIBC_CALL) \
  X(lock, pthread_mutex_clocklock, LOCK_WAIT, "mutex", LIBC_HELD_LOCK, LIBC_CALL) \
  X(lock, mtx_lock, LOCK_WAIT, "mutex", LIBC_HELD_LOCK, LIBC_CALL) \
  X(lock, mtx_timedlock, LOCK_WAIT, "mutex", LIBC_HELD_LOCK, LIBC_CALL) \
  X(lock, pthread_rwlock_rdlock, LOCK_WAIT, "rwlock", LIBC_HELD_LOCK, LIBC_CALL) \
  X(lock, pthread_rwlock_timedrdlock, LOCK_WAIT, "rwlock", LIBC_HELD_LOCK, LIBC_CALL) \
  X(lock, pthread_rwlock_clockrdlock, LOCK_WAIT, "rwlock", LIBC_HELD_LOCK, LIBC_CALL) \
  X(lock, pthread_rwlock_wrlock, LOCK_WAIT, "rwlock", LIBC_HELD_LOCK, LIBC_CALL) \
  X(lock, pthread_rwlock_timedwrlock, LOCK_WAIT, "rwlock", LIBC_HELD_LOCK, LIBC_CALL) \
  X(lock, pthread_rwlock_clockwrlock, LOCK_WAIT, "rwlock", LIBC_HELD_LOCK, LIBC_CALL) \
  X(lock, pthread_spin_lock, LOCK_WAIT, "spinlock", LIBC_LOCK_PTR, LIBC_CALL) \
  X(lock, sem_wait, LOCK_WAIT, "semaphore", LIBC_LOCK_PTR, LIBC_CALL) \
  X(lock, sem_timedwait, LOCK_WAIT, "semaphore", LIBC_LOCK_PTR, LIBC_CALL) \
  X(lock, sem_clockwait, LOCK_WAIT, "semaphore", LIBC_LOCK_PTR, LIBC_CALL) \
  X(lock, pthread_barrier_wait, LOCK_WAIT, "barrier", LIBC_LOCK_PTR, LIBC_CALL) \
  X(lock, futex, LOCK_WAIT, "futex", LIBC_LOCK_PTR, (i32, operation, FUTEX_OPERATION), LIBC_CALL) \
  X(lock, pthread_cond_wait, IDLE_WAIT, "condition", LIBC_LOCK_PTR, LIBC_MUTEX_PTR, LIBC_CALL) \
  X(lock, pthread_cond_timedwait, IDLE_WAIT, "condition", LIBC_LOCK_PTR, LIBC_MUTEX_PTR, \
    LIBC_CALL) \
  X(lock, pthread_cond_clockwait, IDLE_WAIT, "condition", LIBC_LOCK_PTR, LIBC_MUTEX_PTR, \
    LIBC_CALL) \
  X(lock, cnd_wait, IDLE_WAIT, "condition", LIBC_LOCK_PTR, LIBC_MUTEX_PTR, LIBC_CALL) \
  X(lock, cnd_timedwait, IDLE_WAIT, "condition", LIBC_LOCK_PTR, LIBC_MUTEX_PTR, LIBC_CALL) \
  X(lock, sleep, IDLE_WAIT, "sleep", LIBC_CALL) \
  X(lock, usleep, IDLE_WAIT, "sleep", LIBC_CALL) \
  X(lock, nanosleep, IDLE_WAIT, "sleep", LIBC_CALL) \
  X(lock, clock_nanosleep, IDLE_WAIT, "sleep", LIBC_CALL) \
  X(lock, thrd_sleep, IDLE_WAIT, "sleep", LIBC_CALL) \
  X(lock, pthread_mutex_trylock, OTHER, 0, LIBC_LOCK_PTR, (i64, ret, NUMBER), LIBC_ERROR) \
  X(lock, pthread_rwlock_tryrdlock, OTHER, 0, LIBC_LOCK_PTR, (i64, ret, NUMBER), LIBC_ERROR) \
  X(lock, pthread_rwlock_trywrlock, OTHER, 0, LIBC_LOCK_PTR, (i64, ret, NUMBER), LIBC_ERROR) \
  X(lock, sem_trywait, OTHER, 0, LIBC_LOCK_PTR, (i64, ret, NUMBER), LIBC_ERROR) \
  X(lock, pthread_mutex_unlock, OTHER, 0, LIBC_LOCK_PTR) \
  X(lock, pthread_rwlock_unlock, OTHER, 0, LIBC_LOCK_PTR) \
  X(lock, sem_post, OTHER, 0, LIBC_LOCK_PTR)

#define LIBC_THREAD_EVENTS(X, V) \
  X(thread, pthread_create, OTHER, 0, LIBC_ROUTINE, LIBC_CALL) \
  X(thread, thrd_create, OTHER, 0, LIBC_ROUTINE, LIBC_CALL) \
  X(thread, start, THREAD_START, 0, LIBC_PTHREAD, LIBC_ROUTINE) \
  X(thread, end, THREAD_END, 0, LIBC_PTHREAD, (u64, cpu_ns, NANOSECONDS)) \
  X(thread, pthread_join, IDLE_WAIT, "join", LIBC_PTHREAD, LIBC_CALL) \
  X(thread, pthread_timedjoin_np, IDLE_WAIT, "join", LIBC_PTHREAD, LIBC_CALL) \
  X(thread, pthread_clockjoin_np, IDLE_WAIT, "join", LIBC_PTHREAD, LIBC_CALL) \
  X(thread, thrd_join, IDLE_WAIT, "join", LIBC_PTHREAD, LIBC_CALL) \
  X(thread, pthread_detach, OTHER, 0, LIBC_PTHREAD, LIBC_CALL) \
  X(thread, pthread_cancel, OTHER, 0, LIBC_PTHREAD, LIBC_CALL) \
  X(thread, pthread_setname_np, OTHER, 0, LIBC_PTHREAD, LIBC_NAME, LIBC_CALL)

#define LIBC_PROCESS_EVENTS(X, V) \
  X(proc, fork, FORK, 0, LIBC_RETURNS(PID)) \
  X(proc, clone, CLONE, 0, (u64, flags, CLONE_FLAGS), LIBC_RETURNS(PID)) \
  X(proc, vfork, VFORK, 0, (i64, ret, PID), LIBC_ERROR) \
  X(proc, execve, EXEC, 0, LIBC_PATH, LIBC_COMMAND, LIBC_ERROR) \
  X(proc, execv, EXEC, 0, LIBC_PATH, LIBC_COMMAND, LIBC_ERROR) \
  X(proc, execvp, EXEC, 0, LIBC_PATH, LIBC_COMMAND, LIBC_ERROR) \
  X(proc, execvpe, EXEC, 0, LIBC_PATH, LIBC_COMMAND, LIBC_ERROR) \
  X(proc, execl, EXEC, 0, LIBC_PATH, LIBC_COMMAND, LIBC_ERROR) \
  X(proc, execlp, EXEC, 0, LIBC_PATH, LIBC_COMMAND, LIBC_ERROR) \
  X(proc, execle, EXEC, 0, LIBC_PATH, LIBC_COMMAND, LIBC_ERROR) \
  X(proc, fexecve, EXEC, 0, LIBC_PATH, LIBC_COMMAND, LIBC_ERROR) \
  X(proc, execveat, EXEC, 0, LIBC_PATH, LIBC_COMMAND, LIBC_ERROR) \
  X(proc, wait, WAIT_CHILD, "child", LIBC_WAIT, LIBC_RETURNS(PID)) \
  X(proc, waitpid, WAIT_CHILD, "child", LIBC_WAIT, LIBC_RETURNS(PID)) \
  X(proc, wait3, WAIT_CHILD, "child", LIBC_WAIT, LIBC_RETURNS(PID)) \
  X(proc, wait4, WAIT_CHILD, "child", LIBC_WAIT, LIBC_RETURNS(PID)) \
  X(proc, waitid, WAIT_CHILD, "child", LIBC_WAIT, LIBC_RETURNS(PID)) \
  X(proc, kill, OTHER, 0, LIBC_PID, (i32, signal, SIGNAL), LIBC_CALL) \
  X(proc, exit, EXIT, 0, (i32, status, EXIT_CODE)) \
  X(proc, _exit, EXIT, 0, (i32, status, EXIT_CODE)) \
  X(proc, quick_exit, EXIT, 0, (i32, status, EXIT_CODE))

#define LIBC_SPAWN_EVENTS(X, V) \
  X(proc, posix_spawn, SPAWN, 0, LIBC_PATH, LIBC_COMMAND, LIBC_PID, LIBC_CALL) \
  X(proc, posix_spawnp, SPAWN, 0, LIBC_PATH, LIBC_COMMAND, LIBC_PID, LIBC_CALL) \
  X(proc, pidfd_spawn, SPAWN, 0, LIBC_PATH, LIBC_COMMAND, LIBC_PID, LIBC_CALL) \
  X(proc, pidfd_spawnp, SPAWN, 0, LIBC_PATH, LIBC_COMMAND, LIBC_PID, LIBC_CALL) \
  X(proc, posix_spawn_file_actions_addopen, SPAWN_PATH, 0, LIBC_PATH, LIBC_FLAGS(OPEN_FLAGS), \
    LIBC_MODE, LIBC_CALL) \
  X(proc, posix_spawn_file_actions_addchdir_np, SPAWN_PATH, 0, LIBC_PATH, LIBC_CALL) \
  X(proc, wordexp, OTHER, 0, (string, words, TEXT), LIBC_CALL) \
  X(proc, system, IDLE_WAIT, "child", LIBC_COMMAND, LIBC_RETURNS(WAIT_STATUS)) \
  X(proc, popen, POPEN, 0, LIBC_COMMAND, LIBC_MODE_TEXT, LIBC_OPENS) \
  X(proc, pclose, PCLOSE, "child", LIBC_FD, LIBC_RETURNS(WAIT_STATUS))

#define LIBC_LOADER_EVENTS(X, V) \
  X(dl, dlopen, LOAD, 0, LIBC_PATH, LIBC_FLAGS(DLOPEN_FLAGS), LIBC_HANDLE, LIBC_DURATION) \
  V(dl, dlopen, early, LIBC_PATH, LIBC_FLAGS(DLOPEN_FLAGS)) \
  X(dl, dlmopen, LOAD, 0, LIBC_NAME_SPACE, LIBC_PATH, LIBC_FLAGS(DLOPEN_FLAGS), LIBC_HANDLE, \
    LIBC_DURATION) \
  V(dl, dlmopen, early, LIBC_NAME_SPACE, LIBC_PATH, LIBC_FLAGS(DLOPEN_FLAGS)) \
  X(dl, dlclose, OTHER, 0, LIBC_HANDLE, (i64, ret, NUMBER), LIBC_DURATION) \
  X(dl, load, OTHER, 0, LIBC_OBJECT) \
  X(dl, unload, OTHER, 0, LIBC_OBJECT)

/* function_calls.h explains these fields. A timed entry is written just before its exit. */
#define LIBC_FUNCTION (ptr, function, CODE_ADDRESS)
#define LIBC_REGISTERS (ptr, sp, ADDRESS), (u32, fp, ADDRESS)
#define LIBC_ENTRY LIBC_FUNCTION, (ptr, call_site, CODE_ADDRESS), LIBC_REGISTERS, \
  (ptr, code, CODE_ADDRESS)
#define LIBC_FUNCTION_EVENTS(X, V) \
  X(func, entry, FUNCTION_ENTRY, 0, LIBC_ENTRY) \
  V(func, entry, timed, LIBC_ENTRY, LIBC_DURATION) \
  X(func, exit, FUNCTION_EXIT, 0, LIBC_FUNCTION, LIBC_REGISTERS) \
  V(func, exit, timed, LIBC_FUNCTION, LIBC_REGISTERS, LIBC_DURATION)
/* clang-format on */
