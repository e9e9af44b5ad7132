// Programs that send chunks up, through a kernel and back, and lose the overlap in one way or another.
#include "tests/programs/planted/planted.h"

namespace planted {
namespace {

struct Chunks {
  std::size_t size;
  std::size_t count;
  int rounds;
  float* input = pinned_floats(size * count);
  float* output = pinned_floats(size * count);
  float* work = device_floats(size * count);

  void send(std::size_t i, cudaStream_t stream) const { send(i, stream, stream, work + i * size); }

  void send(std::size_t i, cudaStream_t stream, cudaStream_t kernel_stream, float* through) const {
    upload(through, input + i * size, size, stream);
    check(launch_smooth(through, size, rounds, kernel_stream));
    download(output + i * size, through, size, stream);
  }

  void passes(int times, const std::function<void(std::size_t)>& each) const {
    timed([&] {
      for (int pass = 0; pass < times; ++pass) {
        for (std::size_t i = 0; i < count; ++i) each(i);
        check(cudaDeviceSynchronize());
      }
    });
  }
};

}  // namespace

void one_stream(bool fixed) {
  const Chunks chunks{6 * mebibyte, 40, 3000};
  const auto streams = make_streams(fixed ? 4 : 1);
  chunks.passes(4, [&](std::size_t i) { chunks.send(i, streams[i % streams.size()]); });
}

void whole_array(bool fixed) {
  const std::size_t count = fixed ? 12 : 1;
  const Chunks chunks{288 * mebibyte / count, count, 4000};
  const auto streams = make_streams(fixed ? 3 : 1);
  chunks.passes(3, [&](std::size_t i) { chunks.send(i, streams[i % streams.size()]); });
}

/// The launch names no stream.
void forgotten_stream(bool fixed) {
  const Chunks chunks{8 * mebibyte, 32, 2500};
  const auto streams = make_streams(4, cudaStreamDefault);
  chunks.passes(3, [&](std::size_t i) {
    chunks.send(i, streams[i % 4], fixed ? streams[i % 4] : nullptr, chunks.work + i * chunks.size);
  });
}

void sync_each_chunk(bool fixed) {
  const Chunks chunks{4 * mebibyte, 64, 1500};
  const auto streams = make_streams(3);
  chunks.passes(3, [&](std::size_t i) {
    chunks.send(i, streams[i % 3]);
    if (!fixed) check(cudaStreamSynchronize(streams[i % 3]));
  });
}

void scratch_each_chunk(bool fixed) {
  const Chunks chunks{10 * mebibyte, 24, 3500};
  const auto streams = make_streams(4);
  chunks.passes(3, [&](std::size_t i) {
    float* scratch = fixed ? chunks.work + i % 4 * chunks.size : device_floats(chunks.size);
    chunks.send(i, streams[i % 4], streams[i % 4], scratch);
    if (!fixed) check(cudaFree(scratch));
  });
}

void pipeline(bool /*fixed*/) {
  const Chunks chunks{16 * mebibyte, 12, 2000};
  const auto streams = make_streams(3);
  chunks.passes(6, [&](std::size_t i) { chunks.send(i, streams[i % 3]); });
}

/// The host prepares one slot while the GPU works on the other.
void double_buffer(bool /*fixed*/) {
  const Chunks chunks{8 * mebibyte, 2, 10'000};
  const auto streams = make_streams(2);
  timed([&] {
    for (std::size_t i = 0; i < 60; ++i) {
      check(cudaStreamSynchronize(streams[i % 2]));
      compute_on_host(200);
      chunks.send(i % 2, streams[i % 2]);
    }
  });
}

}  // namespace planted
