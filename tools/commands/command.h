/* What a command of `ctftrace` is. */
#pragma once

struct command {
  const char *name;
  const char *summary;               /* One line, for `ctftrace --help`. */
  int (*run)(int argc, char **argv); /* argv[0] is the command's name. */
};

/* main.c has the table of them. */
extern const struct command command_query;
extern const struct command command_record, command_print, command_info, command_check,
    command_report, command_diff, command_export, command_convert, command_receive, command_list,
    command_ps, command_enable, command_disable, command_snapshot, command_top, command_recover;
