// The kernel's arithmetic on one core, on enough words at once to keep its vector units busy.
#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
void work_on_host(char* data, long bytes, long rounds) {
  static const volatile unsigned unknown_to_the_compiler = 1664525;
  const unsigned multiplier = unknown_to_the_compiler;
  unsigned block[64] = {};
  for (long done = -reinterpret_cast<long>(data) & 3; done + 4 <= bytes; done += sizeof block) {
    const long part = std::min<long>(sizeof block, (bytes - done) / 4 * 4);
    std::memcpy(block, data + done, part);
    for (long round = 0; round < rounds; ++round) {
      for (unsigned& word : block) word = word * multiplier + 1013904223;
    }
    std::memcpy(data + done, block, part);
  }
}
