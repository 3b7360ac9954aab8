/* Reads the name out of a symbol of the Itanium C++ ABI, and only steps over its types. */
#include "common/elf/function_name.h"

#include "common/base/text.h"

enum { DEPTH_MAX = 24 };

struct reader {
  const char *at;
  struct text *out; /* NULL within a type. */
  const char *last; /* The latest identifier, which a constructor repeats. */
  size_t last_length;
  unsigned depth;
  bool failed;
};

static void read_name(struct reader *reader);
static void skip_type(struct reader *reader);

static void fail(struct reader *reader) {
  reader->failed = true;
  reader->at = "";
}

static bool is_next(const struct reader *reader, const char *letters) {
  return *reader->at && strchr(letters, *reader->at);
}

static bool take(struct reader *reader, const char *code) {
  return skip_prefix(&reader->at, code);
}

static void skip_past(struct reader *reader, char end) {
  const char *found = strchr(reader->at, end);
  if (found)
    reader->at = found + 1;
  else
    fail(reader);
}

static void skip_list(struct reader *reader) {
  while (!reader->failed && !take(reader, "E"))
    skip_type(reader);
}

static void add_part(struct reader *reader, const char *prefix, const char *part, size_t length) {
  if (reader->out)
    text_format(reader->out, "%s%s%.*s", reader->out->length ? "::" : "", prefix, (int)length,
                part);
}

#define DIGITS "0123456789"

static const char *take_identifier(struct reader *reader, size_t *length) {
  for (*length = 0; is_next(reader, DIGITS) && *length < 1 << 20;)
    *length = *length * 10 + *reader->at++ - '0';
  if (!*length || strnlen(reader->at, *length) < *length) {
    fail(reader);
    *length = 0;
  }
  reader->at += *length;
  return reader->at - *length;
}

/* What `code` stands for in a list of "CODEtext,": NULL where it is not there. */
static const char *look_up(const char *list, const char *code, size_t *length) {
  for (; *list; list += *length + 3) {
    *length = strcspn(list + 3, ",") + 1;
    if (list[0] == code[0] && list[1] == code[1])
      return list + 2;
  }
  return NULL;
}

static const char OPERATORS[] =
    "nw new,na new[],dl delete,da delete[],aw co_await,ps+,ng-,ad&,de*,co~,pl+,mi-,ml*,dv/,rm%,"
    "an&,or|,eo^,aS=,pL+=,mI-=,mL*=,dV/=,rM%=,aN&=,oR|=,eO^=,ls<<,rs>>,lS<<=,rS>>=,eq==,ne!=,lt<,"
    "gt>,le<=,ge>=,ss<=>,nt!,aa&&,oo||,pp++,mm--,cm,,pm->*,pt->,cl(),ix[],cv cast,li\"\",";
static const char STANDARD_CLASSES[] =
    "Saallocator,Sbbasic_string,Ssbasic_string,Sibasic_istream,Sobasic_ostream,Sdbasic_iostream,";

static void read_operator(struct reader *reader) {
  size_t length;
  const char *sign = look_up(OPERATORS, reader->at, &length);
  if (!sign)
    return fail(reader);
  add_part(reader, "operator", sign, length);
  if (take(reader, "cv"))
    skip_type(reader);
  else if (take(reader, "li"))
    take_identifier(reader, &length);
  else
    reader->at += 2;
}

static void add_identifier(struct reader *reader, const char *identifier, size_t length) {
  if (reader->out)
    reader->last = identifier, reader->last_length = length;
  if (*identifier == '$') /* Clang's name for a lambda that only one file sees. */
    add_part(reader, "{lambda}", "", 0);
  else if (!starts_with(identifier, "_GLOBAL__N"))
    add_part(reader, "", identifier, length);
}

/* One part of a qualified name. */
static void read_part(struct reader *reader) {
  size_t length;
  const char *text;
  take(reader, "L");
  if (is_next(reader, DIGITS)) {
    text = take_identifier(reader, &length);
    add_identifier(reader, text, length);
  } else if ((text = look_up(STANDARD_CLASSES, reader->at, &length))) {
    reader->at += 2;
    add_part(reader, "std", "", 0);
    add_identifier(reader, text, length);
  } else if (is_next(reader, "ST") && !reader->out) {
    skip_past(reader, '_');
  } else if (is_next(reader, "CD") && reader->at[1] >= '0' && reader->at[1] <= '5') {
    add_part(reader, *reader->at == 'D' ? "~" : "", reader->last, reader->last_length);
    reader->at += 2;
  } else if (take(reader, "CI1") || take(reader, "CI2")) {
    add_part(reader, "", reader->last, reader->last_length);
    skip_type(reader);
  } else if (take(reader, "Ul")) {
    add_identifier(reader, "{lambda}", strlen("{lambda}"));
    skip_list(reader);
    skip_past(reader, '_');
  } else if (take(reader, "Ut")) {
    add_identifier(reader, "{unnamed}", strlen("{unnamed}"));
    skip_past(reader, '_');
  } else {
    read_operator(reader);
  }
  while (take(reader, "B"))
    take_identifier(reader, &length);
  if (take(reader, "I"))
    skip_list(reader);
}

static void read_parts(struct reader *reader) {
  bool is_nested = take(reader, "N");
  while (is_nested && is_next(reader, "rVKRO"))
    reader->at++;
  if (take(reader, "St"))
    add_part(reader, "std", "", 0);
  do {
    take(reader, "M");
    read_part(reader);
  } while (is_nested && !reader->failed && !take(reader, "E"));
}

static void read_name(struct reader *reader) {
  if (++reader->depth > DEPTH_MAX) {
    fail(reader);
  } else if (take(reader, "Z")) { /* Within a function. */
    read_name(reader);
    skip_list(reader);
    read_name(reader);
    if (take(reader, "__"))
      skip_past(reader, '_');
    else if (take(reader, "_") && is_next(reader, DIGITS))
      reader->at++;
  } else {
    read_parts(reader);
  }
  reader->depth--;
}

/* Operands follow their operator with no end mark, so only the lists among them need matching. */
static void skip_expression(struct reader *reader) {
  for (unsigned open = 1; open && !reader->failed;) {
    if (take(reader, "E")) {
      open--;
    } else if (take(reader, "cl") || take(reader, "il") || take(reader, "tl")) {
      open++;
    } else if (take(reader, "fp") || take(reader, "fL")) {
      skip_past(reader, '_');
    } else if (take(reader, "sr")) {
      open += is_next(reader, DIGITS);
    } else if (*reader->at >= 'a' && reader->at[1]) {
      reader->at += 2;
    } else {
      skip_type(reader);
    }
  }
}

/* Or any other template argument. */
static void skip_bare_type(struct reader *reader) {
  while (take(reader, "Dp") || take(reader, "Do") || is_next(reader, "rVKPROCG"))
    reader->at += is_next(reader, "rVKPROCG");
  if (take(reader, "L_Z")) {
    read_name(reader);
    skip_list(reader);
  } else if (take(reader, "L")) {
    skip_type(reader);
    skip_past(reader, 'E');
  } else if (take(reader, "F") || take(reader, "J") || take(reader, "I")) {
    skip_list(reader);
  } else if (take(reader, "X") || take(reader, "Dt") || take(reader, "DT")) {
    skip_expression(reader);
  } else if (take(reader, "A") || take(reader, "Dv")) {
    skip_past(reader, '_');
    skip_type(reader);
  } else if (take(reader, "M")) {
    skip_type(reader);
    skip_type(reader);
  } else if (take(reader, "DF")) {
    skip_past(reader, '_');
  } else if (is_next(reader, "NZSTU" DIGITS) || take(reader, "u")) {
    read_name(reader);
  } else if (*reader->at != 'E') { /* That would end a member function's type, after its & or &&. */
    take(reader, "D");
    if (*reader->at >= 'a')
      reader->at++;
    else
      fail(reader);
  }
}

static void skip_type(struct reader *reader) {
  struct text *out = reader->out;
  reader->out = NULL;
  if (++reader->depth > DEPTH_MAX)
    fail(reader);
  else
    skip_bare_type(reader);
  reader->depth--;
  reader->out = out;
}

void function_name_of(const char *symbol, char name[FUNCTION_NAME_SIZE]) {
  struct text out = text_in(name, FUNCTION_NAME_SIZE);
  struct reader reader = {.at = symbol, .out = &out, .last = ""};
  if (take(&reader, "_Z"))
    read_name(&reader);
  if (reader.failed || !out.length)
    format_into(name, FUNCTION_NAME_SIZE, "%.*s", (int)strcspn(symbol, ".@"), symbol);
}

bool symbol_is_plainer(const char *symbol, const char *other) {
  int order = (int)strspn(symbol, "_") - (int)strspn(other, "_");
  order = order ?: (int)strlen(symbol) - (int)strlen(other);
  return (order ?: strcmp(symbol, other)) < 0;
}
