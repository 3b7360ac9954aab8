/* The rule language that picks events:
 *
 *   app:*, -app:noisy, http:request[path ~ "/api*" && id != 0]
 *
 * Nothing here allocates or locks, and a parsed list holds no pointers, so it can be copied into
 * shared memory and used in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
  RULES_MAX = 64,        /* Rules in a list. */
  RULES_MAX_NODES = 128, /* Comparisons and operators in all of its conditions. */
  RULES_MAX_TEXT = 2048, /* Bytes of its text. */
  RULES_MAX_NAME = 256,  /* Of a scope that they judge as a whole. */
};

#define RULES_LEVEL "level"

enum rule_value_kind { RULE_ABSENT, RULE_SIGNED, RULE_UNSIGNED, RULE_FLOAT, RULE_TEXT };

/* A field's value as a condition sees it. An enumeration is a number that also has a text. */
struct rule_value {
  enum rule_value_kind kind;
  uint8_t meaning, machine; /* Of a number that has names, as in format/constants.h; else 0. */
  union {
    int64_t i;
    uint64_t u;
    double f;
  };
  const char *text; /* NULL where there is none; it need not end in a NUL. */
  size_t length;
};

enum rule_op {
  RULE_OR,
  RULE_AND,
  RULE_NOT, /* Over the nodes `left` and `right`. */
  RULE_EQ,
  RULE_NE,
  RULE_LT,
  RULE_LE,
  RULE_GT,
  RULE_GE,
  RULE_GLOB,
  RULE_NOT_GLOB,
  RULE_BITS,
};

/* An operator, or the comparison of a field with a literal. Texts are offsets into `strings`. */
struct rule_node {
  uint8_t op;   /* enum rule_op */
  uint8_t kind; /* enum rule_value_kind of the literal */
  uint8_t left, right;
  uint16_t field;  /* The field's name; dots reach into structures. */
  uint16_t column; /* Where that name stands in the source text, from 1. */
  union {
    int64_t i;
    uint64_t u;
    double f;
    struct {
      uint16_t text;
      uint16_t constant; /* The one that has this text for its name, or 0. */
    };
  };
};

struct rule {
  uint16_t pattern; /* Offset into `strings`. */
  uint16_t column;
  bool exclude;
  /* Its condition is the nodes [first_node, first_node + node_count); the last is the root. */
  uint8_t first_node, node_count;
};

struct rules {
  uint16_t count, node_count, strings_used;
  uint16_t level; /* Of the last `level=NAME` in the list, as CTF numbers it; or 0. */
  struct rule rule[RULES_MAX];
  struct rule_node node[RULES_MAX_NODES];
  char strings[RULES_MAX_TEXT + RULES_MAX + 2 * RULES_MAX_NODES];
};

struct rules_error {
  unsigned column;    /* From 1. */
  const char *reason; /* A static text: the cause and the way out. */
};

/* Returns false and fills `error` where the text is not a list of rules. A list that starts with
 * `-`, or has only a level, gets a leading `*` rule, whose column is 0. */
bool rules_parse(struct rules *rules, const char *text, struct rules_error *error);

/* Each `kind` below is an enum ctftrace_class_kind, which readers number alike. Where it is 0, a
 * suffix makes an event the begin or the end of a scope. */
enum scope_side { SIDE_NONE, SIDE_BEGIN, SIDE_END };
enum scope_side scope_side(const char *event_name, unsigned kind);

/* The length of "db:query" in "db:query_begin" or "db:query_end"; 0 for an event of no scope. */
size_t scope_name_length(const char *event_name, unsigned kind);

/* Whether a rule's pattern matches a name. A scope's name matches its _begin and _end events. */
bool rule_matches(const struct rules *rules, unsigned rule, const char *event_name, unsigned kind);

/* The rules that bear on one event class: work this out once a class, not once an event. The last
 * rule that matches the name decides, but `-name[condition]` only takes away what meets it. */
struct rule_choice {
  bool otherwise;       /* The verdict when no condition holds. */
  uint64_t conditional; /* Bit i: the condition of rule i can overrule that. 0 in most classes. */
};
struct rule_choice rules_choose(const struct rules *rules, const char *event_name, unsigned kind);

/* Whether the list's level leaves out a class, whatever its rules say. `level` is the class's, or
 * at most 0 for none. */
bool rules_level_rejects(const struct rules *rules, int level);

/* Gives the value of the field that node `node` names, in the event at hand. */
typedef struct rule_value rule_field_reader(void *event, unsigned node);

/* The verdict for one event. Every comparison with an absent field is false. */
bool rules_accept(const struct rules *rules, struct rule_choice choice, rule_field_reader *read,
                  void *event);

/* The verdict of one comparison. */
bool rule_node_holds(const struct rules *rules, const struct rule_node *node,
                     const struct rule_value *value);

static inline bool rule_node_compares(const struct rule_node *node) {
  return node->op >= RULE_EQ;
}

static inline bool rule_node_has_constant(const struct rule_node *node) {
  return rule_node_compares(node) && node->kind == RULE_TEXT && node->constant;
}

/* Whether `text` matches a pattern with `*`, `?` and backslash escapes. */
bool glob_matches(const char *pattern, const char *text, size_t length);

/* The edit distance of two names, for "did you mean". */
unsigned name_distance(const char *a, const char *b);
