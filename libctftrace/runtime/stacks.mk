STACKS_SOURCES = \
  libctftrace/runtime/loader/changes.h \
  libctftrace/runtime/loader/objects.c libctftrace/runtime/loader/objects.h \
  libctftrace/runtime/loader/path.c \
  libctftrace/runtime/loader/peek.c libctftrace/runtime/loader/peek.h \
  libctftrace/runtime/loader/search.c \
  libctftrace/runtime/modules.c libctftrace/runtime/modules.h \
  libctftrace/runtime/stacks.c libctftrace/runtime/stacks.h \
  libctftrace/runtime/table.c libctftrace/runtime/table.h \
  libctftrace/runtime/unwind/bounds.c libctftrace/runtime/unwind/bounds.h \
  libctftrace/runtime/unwind/imports.c libctftrace/runtime/unwind/imports.h \
  libctftrace/runtime/unwind/machine.h \
  libctftrace/runtime/unwind/shelter.c libctftrace/runtime/unwind/shelter.h \
  libctftrace/runtime/unwind/steps.c libctftrace/runtime/unwind/steps.h \
  libctftrace/runtime/unwind/walk.c libctftrace/runtime/unwind/walk.h
