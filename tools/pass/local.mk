tools_ctftrace_SOURCES += tools/pass/pass.c tools/pass/pass.h
