/* libc_proc: changes of user and group. */
#include "preload/events/io.h"
#include "preload/follow/confinement.h"
#include "preload/interpose/rare.h"

USE_RARE_EVENTS(LIBC_USER_EVENTS)

#define IN_ALL_THREADS(symbol, list, ...)                                                          \
  WRAPPER(int, symbol, (PARAMETERS list)) {                                                        \
    bool paused = before_change_in_all_threads();                                                  \
    RETURN_RARE(symbol, THEN(NEXT(symbol)(ARGUMENTS list), if (paused) ctftrace_hook_step_back()), \
                ret, ERRNO_IF(ret == -1), __VA_ARGS__);                                            \
  }
#define TWO_IDS (id_t, real), (id_t, effective)
#define CHANGES(kind)                                                                   \
  IN_ALL_THREADS(set##kind, ((id_t, id)), id_of(id))                                    \
  IN_ALL_THREADS(sete##kind, ((id_t, id)), id_of(id))                                   \
  IN_ALL_THREADS(setre##kind, (TWO_IDS), id_of(real), id_of(effective))                 \
  IN_ALL_THREADS(setres##kind, (TWO_IDS, (id_t, saved)), id_of(real), id_of(effective), \
                 id_of(saved))                                                          \
  WRAPPER(int, setfs##kind, (id_t id)) {                                                \
    before_confinement(SYS_setfs##kind, 0, 0, 0);                                       \
    RETURN_RARE(setfs##kind, NEXT(setfs##kind)(id), id_of(ret), 0, id_of(id));          \
  }

CHANGES(uid)
CHANGES(gid)
IN_ALL_THREADS(setgroups, ((size_t, count), (const gid_t *, groups)), count)
IN_ALL_THREADS(initgroups, ((const char *, name), (gid_t, group)), NAME, id_of(group))
