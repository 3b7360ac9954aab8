/* What a command of `ctftrace` is, and the list of them. */
#ifndef TOOLS_COMMAND_H
#define TOOLS_COMMAND_H

enum exit_status {
  EXIT_GOOD = 0,
  EXIT_FAILED = 1, /* A damaged or invalid trace, or a job that failed. */
  EXIT_USAGE = 2,  /* A wrong call. */
};

struct command {
  const char *name;
  const char *summary;               /* One line, for `ctftrace --help`. */
  int (*run)(int argc, char **argv); /* argv[0] is the command's name. */
};

/* In the order of `ctftrace --help`. */
#define COMMANDS(X)                                                                           \
  X(record)                                                                                   \
  X(print) X(info) X(check) X(report) X(export) X(convert) X(receive) X(list) X(ps) X(enable) \
      X(disable) X(snapshot) X(recover)

#define DECLARE_COMMAND(name) extern const struct command command_##name __attribute__((weak));
COMMANDS(DECLARE_COMMAND)

#endif
