/* Loads and unloads the plugins that its arguments name. */
#include <dlfcn.h>
#include <errno.h>
#include <iconv.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mark.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static FRAME void leaf(int number) {
  MARK(number);
  KEEP_FRAME();
}

static FRAME void *use(void *plugin, int number) {
  CHECK(plugin);
  void (*enter)(void (*)(int), int) = dlsym(plugin, "enter");
  enter(leaf, number);
  return (void *)enter;
}

/* Mark n runs through argument n. Prints where each was loaded. */
static FRAME void in_turn(char **paths) {
  for (int i = 0; paths[i]; i++) {
    void *plugin = dlopen(paths[i], RTLD_NOW);
    printf("%p\n", use(plugin, i + 1));
    CHECK(dlclose(plugin) == 0);
  }
}

/* The same, with each in turn renamed to the first argument. */
static FRAME void rebuilt(char **paths) {
  for (int i = 1; paths[i]; i++) {
    CHECK(rename(paths[i], paths[0]) == 0);
    void *plugin = dlopen(paths[0], RTLD_NOW);
    printf("%p\n", use(plugin, i));
    CHECK(dlclose(plugin) == 0);
  }
}

static FRAME void then_chdir(char **arguments) {
  void *plugin = dlopen(arguments[0], RTLD_NOW);
  CHECK(chdir(arguments[1]) == 0);
  use(plugin, 1);
  KEEP_FRAME();
}

static FRAME void in_name_space(char **paths) {
  void *plugin = dlmopen(LM_ID_NEWLM, paths[0], RTLD_NOW);
  use(plugin, 1);
  CHECK(dlclose(plugin) == 0);
}

/* Prints all that a program can tell of each dlopen; the first argument makes the calls. */
static void search(char **names) {
  void *(*open_from_plugin)(const char *) = NULL;
  if (strcmp(names[0], "self") != 0)
    open_from_plugin = dlsym(dlopen(names[0], RTLD_NOW), "open_from_plugin");
  while (*++names) {
    const char *name = strcmp(*names, "NULL") ? *names : NULL;
    errno = EDOM;
    void *plugin = open_from_plugin ? open_from_plugin(name) : dlopen(name, RTLD_NOW);
    int error = errno;
    leaf(1);
    printf("%s: errno %d, %s\n", *names, error, plugin ? "found" : dlerror());
    CHECK(!dlerror());
  }
}

static void converter(char **arguments) {
  CHECK(iconv_open("ISO-8859-5", "UTF-8") != (iconv_t)-1);
}

/* Runs a command under a filter that it cannot know of. */
static void confine(char **command) {
  struct sock_filter code[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mincore, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){5, code}) == 0);
  CHECK(execv(command[0], command) == 0);
}

static atomic_bool stop;

/* A handler must not call malloc. */
static void on_timer(int signal) {
#ifdef LINKED
  leaf(5);
#endif
}

static void *churn(void *path) {
  while (!stop) {
    void *plugin = dlopen(path, RTLD_NOW);
    use(plugin, strstr(path, "alpha") ? 1 : 2);
    CHECK(dlclose(plugin) == 0);
  }
  return NULL;
}

/* Threads swap plugins while handlers interrupt the loader and children inherit its locks. */
static void storm(char **paths) {
  pthread_t threads[2];
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_timer, .sa_flags = SA_RESTART}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
  for (int i = 0; i < 2; i++)
    CHECK(pthread_create(&threads[i], NULL, churn, paths[i]) == 0);
  sigset_t timer;
  sigemptyset(&timer);
  sigaddset(&timer, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &timer, NULL);
  for (int i = 0, status; i < 40; i++) {
    if (fork() == 0) {
      leaf(3);
      _exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);
  }
  stop = 1;
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], NULL);
}

MAIN(SCENE(in_turn), SCENE(rebuilt), SCENE(then_chdir), SCENE(in_name_space), SCENE(search),
     SCENE(converter), SCENE(confine), SCENE(storm))
