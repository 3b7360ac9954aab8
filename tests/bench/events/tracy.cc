/* Tracy in the loop. It listens and broadcasts, so run this only in a new network namespace.
 * A thread stands in for its viewer: with none, Tracy would keep every zone in new memory. */
#if __has_include(<tracy/Tracy.hpp>)

#include <arpa/inet.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <thread>

#include <common/TracyProtocol.hpp>
#include <tracy/Tracy.hpp>

#define EVENT_SCOPE() ZoneScopedN("scope")
#define AFTER_BURST() usleep(20000)
#include "loop.h"

enum { TRACY_OWN_PORT = 8086, ATTEMPTS = 5000 };

static void require(bool done, const char *what) {
  if (!done) {
    perror(what);
    _exit(1);
  }
}

static int connect_as_viewer() {
  const int peer = socket(AF_INET, SOCK_STREAM, 0);
  ifreq loopback = {};
  strcpy(loopback.ifr_name, "lo");
  loopback.ifr_flags = IFF_UP;
  require(!ioctl(peer, SIOCSIFFLAGS, &loopback), "bringing up the loopback interface");

  const sockaddr_in address = {AF_INET, htons(TRACY_OWN_PORT), {htonl(INADDR_LOOPBACK)}, {}};
  for (int i = 0; connect(peer, reinterpret_cast<const sockaddr *>(&address), sizeof address);
       i++) {
    require(i < ATTEMPTS, "connecting to Tracy");
    usleep(1000);
  }
  const uint32_t version = tracy::ProtocolVersion;
  char answer = 0;
  require(write(peer, tracy::HandshakeShibboleth, tracy::HandshakeShibbolethSize) > 0 &&
              write(peer, &version, sizeof version) > 0 && read(peer, &answer, 1) == 1 &&
              answer == tracy::HandshakeWelcome,
          "greeting Tracy");
  return peer;
}

int main(int argc, char **argv) {
  std::thread([peer = connect_as_viewer()] {
    static char dropped[1 << 16];
    while (read(peer, dropped, sizeof dropped) > 0) {
    }
  }).detach();
  const int status = bench_main(argc, argv, nullptr);
  fflush(stdout);
  _exit(status); /* Tracy would wait for the viewer's questions. */
}

#endif
