/* For a new descriptor that no argument of its call names, such as one that came in a message. */
#pragma once

/* Names it in the runtime's table, and gives the event libc_io:acquired. Keeps errno. */
void name_acquired(int fd, const void *caller);
