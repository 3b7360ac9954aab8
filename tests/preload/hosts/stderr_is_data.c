/* A data file takes the number of standard error; then the tracer gets cause to complain. */
#include "host.h"

int main(void) {
  if (geteuid())
    return skip("needs root");
  close(2);
  CHECK(open("data", O_RDWR | O_CREAT | O_TRUNC, 0600) == 2);
  become_nobody();
  mark_in_child(10);
  return lseek(2, 0, SEEK_END) == 0 ? report(10) : 1;
}
