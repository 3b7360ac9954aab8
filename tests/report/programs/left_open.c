/* Leaves one file open three times, closes another, and has a child that inherits them. */
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  for (int i = 0; i < 3; i++)
    open("kept", O_CREAT | O_WRONLY, 0600);
  int closed = open("closed", O_CREAT | O_WRONLY, 0600);
  pid_t child = fork();
  if (!child)
    return access(".", F_OK);
  waitpid(child, NULL, 0);
  return close(closed);
}
