/* Clears its environment, then runs commands with system and popen; quotes must survive. */
#include "host.h"

int main(int argc, char **argv) {
  mark(100);
  if (argc > 1)
    return printf("%s\n", argv[1]) < 0;
  char command[4200], line[64];
  CHECK(clearenv() == 0 && system(NULL) != 0);
  snprintf(command, sizeof command, "'%s' x >/dev/null; exit 3", argv[0]);
  CHECK(system(command) == 3 << 8);
  snprintf(command, sizeof command, "'%s' \"it's $0 $#\"", argv[0]);
  FILE *output = popen(command, "r");
  CHECK(output && fgets(line, sizeof line, output) && !strcmp(line, "it's sh 0\n"));
  CHECK(pclose(output) == 0 && environ == NULL);
  return report(300);
}
