/* Sharing network packets among queues, by a hash of the big-endian fields of their headers. */
#include <loom/loom.h>

#include "example.h"

enum { TCP = 6, UDP = 17, QUEUES = 8 };

struct packet {
  uint32_t source, destination;
  uint16_t port, length;
  uint8_t protocol;
};

LOOM_ACCEL()
void flow_hash(const struct packet *packets, int n, uint32_t *restrict queued_bytes) {
  for (int i = 0; i < n; ++i) {
    const struct packet *packet = &packets[i];
    uint32_t hash = __builtin_bswap32(packet->source) * 31 + __builtin_bswap32(packet->destination);
    if (packet->protocol == TCP || packet->protocol == UDP)
      hash = hash * 31 + __builtin_bswap16(packet->port);
    queued_bytes[(hash * 0x9e3779b1 >> 16) % QUEUES] += __builtin_bswap16(packet->length);
  }
}

int main(void) {
  static const uint8_t protocols[] = {TCP, TCP, UDP, 1};
  static struct packet packets[200];
  static uint32_t queued_bytes[QUEUES];
  for (int i = 0; i < 200; ++i) {
    packets[i].source = random_below(UINT32_MAX);
    packets[i].destination = random_below(UINT32_MAX);
    packets[i].port = random_below(65536);
    packets[i].length = __builtin_bswap16(64 + random_below(1437));
    packets[i].protocol = protocols[random_below(4)];
  }
  flow_hash(packets, 200, queued_bytes);
  printf("%u bytes in the first queue\n", queued_bytes[0]);
  SHOW(queued_bytes);
}
