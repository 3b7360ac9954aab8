/* Uses the parts of libc that keep memory. With an argument, it also drops what libc hands out,
 * each in a function called drop_NAME. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <glob.h>
#include <grp.h>
#include <iconv.h>
#include <ifaddrs.h>
#include <locale.h>
#include <netdb.h>
#include <pthread.h>
#include <pwd.h>
#include <regex.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>

static void *volatile sink;
static volatile long number;
static const char *volatile word = "word";
static char *text;
static size_t size;
static struct addrinfo *addresses;

static void *nothing(void *argument) {
  return argument;
}

static void do_nothing(void) {}

static void fill_caches(void) {
  setlocale(LC_ALL, "C.UTF-8");
  sink = getpwuid(0);
  sink = getgrgid(0);
  sink = getservbyname("http", "tcp");
  sink = localtime(&(time_t){0});
  sink = strerror(12345);
  if (!getaddrinfo("localhost", "80", NULL, &addresses))
    freeaddrinfo(addresses);
  iconv_close(iconv_open("UTF-16", "ISO-8859-2"));
  freelocale(newlocale(LC_ALL_MASK, "C.utf8", NULL));
  setenv("A", "b", 1);
  putenv("B=c");
  for (int i = 0; i < 100; i++)
    atexit(do_nothing);
  pthread_t thread;
  pthread_create(&thread, NULL, nothing, NULL);
  pthread_join(thread, NULL);
  dlclose(dlopen("libm.so.6", RTLD_NOW));
  printf("%ls\n", L"wide");
}

static wchar_t *wide_text;
static FILE *stream;

#define WRITE_MUCH(open, write)   \
  stream = open;                  \
  for (int i = 0; i < 10000; i++) \
  number = write

#define DROPS(X)                                                                                \
  X(strdup, sink = strdup(word))                                                                \
  X(strndup, sink = strndup(word, 2))                                                           \
  X(wcsdup, sink = wcsdup(L"word"))                                                             \
  X(asprintf, number = asprintf(&text, "%s", word))                                             \
  X(getline, text = NULL; number = getline(&text, &size, stdin))                                \
  X(sscanf, number = sscanf(word, "%ms", &text))                                                \
  X(realpath, sink = realpath("/", NULL))                                                       \
  X(getcwd, sink = getcwd(NULL, 0))                                                             \
  X(fopen, sink = fopen("/dev/null", "r"))                                                      \
  X(tmpfile, sink = tmpfile())                                                                  \
  X(memstream, sink = open_memstream(&text, &size))                                             \
  X(closed_memstream, WRITE_MUCH(open_memstream(&text, &size), fputs(word, stream));            \
    fclose(stream))                                                                             \
  X(closed_wmemstream, WRITE_MUCH(open_wmemstream(&wide_text, &size), fputws(L"word", stream)); \
    fclose(stream))                                                                             \
  X(grown_memstream, WRITE_MUCH(open_memstream(&text, &size), fprintf(stream, "%d", i)))        \
  X(grown_wmemstream, WRITE_MUCH(open_wmemstream(&wide_text, &size), fputwc(L'x', stream)))     \
  X(sought_memstream, number = fseek(open_memstream(&text, &size), 50000, SEEK_SET))            \
  X(opendir, sink = opendir("/"))                                                               \
  X(scandir, number = scandir("/", &(struct dirent **){0}, NULL, NULL))                         \
  X(glob, number = glob("/*", 0, NULL, &(glob_t){0}))                                           \
  X(getaddrinfo, number = getaddrinfo("localhost", "80", NULL, &addresses))                     \
  X(getifaddrs, number = getifaddrs(&(struct ifaddrs *){0}))                                    \
  X(regcomp, number = regcomp(&(regex_t){0}, "a*b", 0))                                         \
  X(newlocale, sink = newlocale(LC_ALL_MASK, "C.utf8", NULL))                                   \
  X(iconv, sink = iconv_open("UTF-16", "ISO-8859-2"))                                           \
  X(tsearch, sink = tsearch(word, &(void *){0}, NULL))                                          \
  X(backtrace, sink = backtrace_symbols(&(void *){&size}, 1))

#define DEFINE(name, call)                                  \
  static __attribute__((noinline)) void drop_##name(void) { \
    call;                                                   \
  }
DROPS(DEFINE)

int main(int argc, char **argv) {
  (void)argv;
#define CALL(name, call) drop_##name();
  if (argc > 1) {
    DROPS(CALL)
  }
  fill_caches();
  return 0;
}
