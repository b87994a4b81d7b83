/* The cache's limit: AND together 64-byte rows of one block in a given random order, and do nothing else. */
#include <stdint.h>
/* A vector that is wider than the registers would go through memory. */
#if defined(__AVX512F__)
#define BYTES 64
#elif defined(__AVX2__)
#define BYTES 32
#else
#define BYTES 16
#endif
typedef uint64_t vector __attribute__((vector_size(BYTES)));
volatile vector sink;
static inline vector row(const uint64_t *start) {
  const vector *parts = (const vector *)start;
  vector all = parts[0];
  for (int k = 1; k < 64 / BYTES; k++) all &= parts[k];
  return all;
}
void run(const uint64_t *block, long length, long repeats, const uint32_t *order) {
  for (long r = 0; r < repeats; r++) {
    vector a = sink, b = sink, c = sink, d = sink;
    for (long i = 0; i < length; i += 4) {
      a &= row(block + order[i]), b &= row(block + order[i + 1]);
      c &= row(block + order[i + 2]), d &= row(block + order[i + 3]);
    }
    sink = a ^ b ^ c ^ d;
  }
}
