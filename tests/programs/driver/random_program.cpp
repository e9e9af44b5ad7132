// Seeded programs of copies, kernels, streams and frees. They have no races, but they order their work with
// as little as CUDA allows: they rely on the legacy stream, on a free's wait, and on when a pageable copy
// returns. They run on a real GPU too.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstring>
#include <optional>
#include <random>
#include <thread>

#include "tests/programs/driver/scenes.h"

namespace driver_program {
namespace {

/// There are few, so that they repeat. They lie on both sides of the smallest copy that is staged.
constexpr std::array<std::size_t, 4> buffer_sizes{40'000, 2 * mebibyte, 3 * mebibyte + 1028, 5 * mebibyte};
constexpr int steps = 120;

class RandomProgram {
 public:
  RandomProgram(std::uint32_t seed, std::size_t scale) : dice_(seed), scale_(scale) {
    lanes_ = {{CU_STREAM_LEGACY, true}, {CU_STREAM_PER_THREAD, true}};
    for (const bool is_blocking : {true, true, false, false})
      lanes_.push_back({make_stream(is_blocking ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING), is_blocking});
    check(cuda.cuEventCreate(&event_, CU_EVENT_DISABLE_TIMING));
    for (Buffer& buffer : buffers_) allocate(buffer);
  }

  std::uint64_t run() {
    for (int step = 0; step < steps; ++step) {
      Buffer& buffer = buffers_.at(below(buffers_.size()));
      switch (below(10)) {
        case 0:
        case 1: upload(buffer); break;
        case 2:
        case 3: download(buffer); break;
        case 4: upload_after_host_function(buffer); break;
        case 5: upload_from_pinned(buffer); break;
        case 6:
        case 7: launch(buffer, buffers_.at(below(buffers_.size()))); break;
        default: replace(buffer);
      }
    }
    check(cuda.cuCtxSynchronize());
    for (const Buffer& buffer : buffers_) add_to_checksum(read(buffer.address, buffer.bytes));
    return checksum_;
  }

 private:
  struct Lane {
    CUstream stream = nullptr;
    bool is_blocking = false;
  };
  struct Buffer {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    bool is_pooled = false;
    std::optional<std::size_t> last_lane;
  };
  struct Part {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
  };
  static constexpr std::size_t legacy_lane = 0;

  std::size_t below(std::size_t limit) { return dice_() % limit; }
  static std::size_t default_lane() { return has_per_thread_streams ? 1 : legacy_lane; }

  /// Orders the lane's next work after the buffer's last, and returns a handle of the lane's stream.
  CUstream use(Buffer& buffer, std::size_t lane) {
    const std::size_t last = buffer.last_lane.value_or(lane);
    const bool is_implied =
        (last == legacy_lane || lane == legacy_lane) && lanes_[last].is_blocking && lanes_[lane].is_blocking;
    if (last != lane && !is_implied) {
      check(cuda.cuEventRecord(event_, lanes_[last].stream));
      check(cuda.cuStreamWaitEvent(lanes_[lane].stream, event_, 0));
    }
    buffer.last_lane = lane;
    return lane == default_lane() && below(2) == 0 ? nullptr : lanes_[lane].stream;
  }
  CUstream use_in_any_lane(Buffer& buffer) { return use(buffer, below(lanes_.size())); }

  Part part_of(const Buffer& buffer) {
    if (below(2) == 0) return {buffer.address, buffer.bytes};
    const std::size_t before = below(buffer.bytes / 8);
    return {buffer.address + before, buffer.bytes - before - below(buffer.bytes / 8)};
  }

  void add_to_checksum(const Data& bytes) {
    constexpr std::uint64_t odd_factor = 0x9e3779b97f4a7c15;
    std::size_t offset = 0;
    for (std::uint64_t word = 0; offset + sizeof word <= bytes.size(); offset += sizeof word) {
      std::memcpy(&word, &bytes[offset], sizeof word);
      checksum_ = (std::rotl(checksum_, 23) ^ word) * odd_factor;
    }
    for (; offset < bytes.size(); ++offset) checksum_ = (checksum_ ^ bytes[offset]) * odd_factor;
  }

  void allocate(Buffer& buffer) {
    buffer = {};
    buffer.bytes = buffer_sizes.at(below(buffer_sizes.size())) * scale_;
    buffer.is_pooled = below(5) == 0;
    CUstream stream = use_in_any_lane(buffer);
    check(buffer.is_pooled ? cuda.cuMemAllocAsync(&buffer.address, buffer.bytes, stream)
                           : cuda.cuMemAlloc(&buffer.address, buffer.bytes));
    check(cuda.cuMemsetD8Async(buffer.address, below(256), buffer.bytes, stream));
  }

  void replace(Buffer& buffer) {
    // Another buffer takes in its bytes, so a free that does not wait for that kernel changes the checksum.
    launch(buffers_.at(below(buffers_.size())), buffer);
    check(buffer.is_pooled ? cuda.cuMemFreeAsync(buffer.address, use_in_any_lane(buffer))
                           : cuda.cuMemFree(buffer.address));
    allocate(buffer);
  }

  void launch(Buffer& target, Buffer& source) {
    // This is about a millisecond, which is longer than most of the copies take.
    constexpr std::size_t most_cycles = 2'000'000;
    const std::size_t lane = below(lanes_.size());
    use(source, lane);
    CUstream stream = use(target, lane);
    mix(target.address, source.address, std::min(target.bytes, source.bytes), stream, below(most_cycles));
  }

  void upload(Buffer& buffer) {
    const Part part = part_of(buffer);
    Data host = data(part.bytes, dice_());
    const bool states_direction = below(2) == 0;
    if (below(2) == 0) {
      use(buffer, default_lane());
      check(states_direction ? cuda.cuMemcpyHtoD(part.address, host.data(), part.bytes)
                             : cuda.cuMemcpy(part.address, address_of(host.data()), part.bytes));
    } else {
      CUstream stream = use_in_any_lane(buffer);
      check(states_direction ? cuda.cuMemcpyHtoDAsync(part.address, host.data(), part.bytes, stream)
                             : cuda.cuMemcpyAsync(part.address, address_of(host.data()), part.bytes, stream));
    }
    fill(host.data(), host.size(), 0);
  }

  void download(Buffer& buffer) {
    const Part part = part_of(buffer);
    Data host(part.bytes);
    const bool states_direction = below(2) == 0;
    if (below(2) == 0) {
      use(buffer, default_lane());
      check(states_direction ? cuda.cuMemcpyDtoH(host.data(), part.address, part.bytes)
                             : cuda.cuMemcpy(address_of(host.data()), part.address, part.bytes));
    } else {
      CUstream stream = use_in_any_lane(buffer);
      check(states_direction ? cuda.cuMemcpyDtoHAsync(host.data(), part.address, part.bytes, stream)
                             : cuda.cuMemcpyAsync(address_of(host.data()), part.address, part.bytes, stream));
      check(cuda.cuStreamSynchronize(stream));
    }
    add_to_checksum(host);
  }

  void upload_after_host_function(Buffer& buffer) {
    Data host(buffer.bytes);
    const auto write = [](void* place) {
      Data& bytes = *static_cast<Data*>(place);
      fill(bytes.data(), bytes.size(), bytes.size());
    };
    check(cuda.cuLaunchHostFunc(use(buffer, default_lane()), write, &host));
    check(cuda.cuMemcpyHtoD(buffer.address, host.data(), host.size()));
  }

  void upload_from_pinned(Buffer& buffer) {
    void* host = nullptr;
    check(below(2) == 0 ? cuda.cuMemAllocHost(&host, buffer.bytes)
                        : cuda.cuMemHostAlloc(&host, buffer.bytes, 0));
    fill(host, buffer.bytes, dice_());
    check(cuda.cuMemcpyHtoDAsync(buffer.address, host, buffer.bytes, use_in_any_lane(buffer)));
    check(cuda.cuMemFreeHost(host));
  }

  std::mt19937 dice_;
  std::size_t scale_;
  std::vector<Lane> lanes_;
  CUevent event_ = nullptr;
  std::array<Buffer, 5> buffers_;
  std::uint64_t checksum_ = 0;
};

}  // namespace

void random_program(std::uint32_t seed, int threads, std::size_t scale) {
  CUcontext context = use_gpu();
  std::vector<std::uint64_t> checksums(threads);
  std::vector<std::thread> running;
  running.reserve(threads);
  for (int thread = 0; thread < threads; ++thread) {
    running.emplace_back([&, thread] {
      check(cuda.cuCtxSetCurrent(context));
      checksums[thread] = RandomProgram(seed * threads + thread, scale).run();
    });
  }
  for (std::thread& thread : running) thread.join();
  for (const std::uint64_t checksum : checksums) std::printf("%016lx\n", checksum);
}

}  // namespace driver_program
