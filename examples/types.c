/* One field of every kind.
 *
 *   CTFTRACE_OUTPUT=trace examples/types && babeltrace2 trace */
#include <arpa/inet.h>
#include <math.h>

#include <ctftrace.h>

TRACE_EVENT(types, integers, (u8, small), (i64, large), (x32, flags), (octal(u16), mode),
            (binary(u8), mask), (bool, ready), (ptr, address));

/* Bits follow each other across bytes. A bitfield starts a new unit where C's would. */
TRACE_EVENT(types, bits, (ubits(4), version), (ibits(5), drift), (ubits(39), offset),
            (bitfield(u16, 12), first), (bitfield(u16, 5), second));

/* A be16 is in network order already; big_endian() converts. */
TRACE_EVENT(types, layout, (be16, port), (big_endian(u32), converted), (aligned(u64, 8), placed));

TRACE_EVENT(types, floats, (f32, narrow), (f64, not_a_number), (f64, infinite),
            (f64, negative_zero), (long_double, wide));

TRACE_EVENT(types, texts, (string, utf8), (ascii, plain), (bounded_string(5), cut),
            (chars(8), fixed), (sized_string, part), (bytes, raw));

TRACE_ENUM(tcp_state, u8, (closed), (listen), ("syn sent", 10), (established), (reserved, 12, 255));
TRACE_STRUCT(endpoint, (be32, addr), (be16, port));
TRACE_STRUCT(route, (string, name), (structure(endpoint), gateway));
TRACE_EVENT(types, compounds, (enumeration(tcp_state), state), (structure(route), route),
            (array(x8, 6), mac), (sequence(structure(endpoint)), peers));

/* A struct that the program has anyway. */
struct sample {
  uint8_t channel;
  uint64_t reading;
  uint16_t gain : 12, range : 5;
  TRACE_HEADER_END;
};
TRACE_C_STRUCT(sample, struct sample, (u8, channel), (u64, reading), (bitfield(u16, 12), gain),
               (bitfield(u16, 5), range));
TRACE_EVENT(types, existing, (structure(sample), sample));

TRACE_EVENT(types, missing, (u32, id), (optional(u64), rtt), (string, note));

int main(void) {
  static const uint8_t mac[] = {0x02, 0x42, 0xac, 0x11, 0x00, 0x02};
  const struct trace_endpoint peers[] = {{htonl(INADDR_LOOPBACK), htons(80)}, {0, htons(443)}};
  const struct trace_route route = {"default", peers[0]};
  const struct sample sample = {.channel = 3, .reading = 1234567890123, .gain = 4095, .range = 17};
  const uint64_t rtt = 250;

  TRACE(types, integers, 255, INT64_MIN, 0xcafe, 0644, 5, true, (void *)0x1000);
  TRACE(types, bits, 4, -16, 549755813887, 2748, 21);
  TRACE(types, layout, htons(8080), 1, 2);
  TRACE(types, floats, 0.5F, NAN, -INFINITY, -0.0, -1.5L);
  TRACE(types, texts, "größe", "plain", "truncated", "eth0", "partial", 4, mac, 2);
  TRACE(types, compounds, 10, &route, mac, peers, 2);
  TRACE(types, existing, &sample);
  TRACE(types, missing, 1, &rtt, "complete");
  TRACE(types, missing, 2, NULL, NULL);
  return 0;
}
