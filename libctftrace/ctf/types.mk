TYPES_SOURCES = libctftrace/ctf/description.c libctftrace/ctf/description.h \
  libctftrace/ctf/description_flatten.c libctftrace/ctf/description_metadata.c \
  libctftrace/ctf/description_parse.c libctftrace/ctf/description_read.c \
  libctftrace/ctf/description_signature.c libctftrace/ctf/field.c libctftrace/ctf/field.h
TYPES_RUNTIME_SOURCES = libctftrace/runtime/dynamic.c libctftrace/runtime/printf.c
