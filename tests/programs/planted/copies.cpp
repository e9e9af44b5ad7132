// Programs whose copies are slower, or more, than they need be.
#include "tests/programs/planted/planted.h"

namespace planted {

/// Filters frames that lie in ordinary memory.
void frames(bool fixed) {
  constexpr std::size_t size = 24 * mebibyte;
  float* frame = fixed ? pinned_floats(size) : pageable_floats(size);
  float* result = fixed ? pinned_floats(size) : pageable_floats(size);
  float* work = device_floats(size);
  timed([&] {
    for (int i = 0; i < 30; ++i) {
      check(cudaMemcpy(work, frame, size * sizeof(float), cudaMemcpyHostToDevice));
      check(launch_smooth(work, size, 2000, nullptr));
      check(cudaMemcpy(result, work, size * sizeof(float), cudaMemcpyDeviceToHost));
    }
  });
}

/// Uploads a table one record at a time.
void records(bool fixed) {
  constexpr std::size_t record = 6 * kibibyte;
  constexpr std::size_t size = 400 * record;
  const float* table = pinned_floats(size);
  float* work = device_floats(size);
  cudaStream_t stream = make_streams(1)[0];
  const std::size_t piece = fixed ? size : record;
  timed([&] {
    for (int step = 0; step < 15; ++step) {
      for (std::size_t at = 0; at < size; at += piece) upload(work + at, table + at, piece, stream);
      check(launch_smooth(work, size, 20'000, stream));
      check(cudaStreamSynchronize(stream));
    }
  });
}

/// Uploads a constant table with each query.
void lookup_table(bool fixed) {
  constexpr std::size_t table_size = 48 * mebibyte;
  constexpr std::size_t query = mebibyte;
  constexpr std::size_t queries = 40;
  const float* table = pinned_floats(table_size);
  float* data = pinned_floats(queries * query);
  float* table_there = device_floats(table_size);
  float* work = device_floats(query);
  timed([&] {
    for (std::size_t i = 0; i < queries; ++i) {
      if (!fixed || i == 0)
        check(cudaMemcpy(table_there, table, table_size * sizeof(float), cudaMemcpyHostToDevice));
      check(cudaMemcpy(work, data + i * query, query * sizeof(float), cudaMemcpyHostToDevice));
      check(launch_smooth(work, query, 80'000, nullptr));
      check(cudaMemcpy(data + i * query, work, query * sizeof(float), cudaMemcpyDeviceToHost));
    }
  });
}

/// Uploads the positions out of an array of particles. Its twin keeps them in an array of their own.
void one_field(bool fixed) {
  constexpr std::size_t particles = 500'000;
  constexpr std::size_t field = 3;
  constexpr std::size_t particle = 16;
  const float* all = pinned_floats(particles * (fixed ? field : particle));
  float* work = device_floats(particles * field);
  cudaStream_t stream = make_streams(1)[0];
  timed([&] {
    for (int step = 0; step < 20; ++step) {
      if (fixed) {
        upload(work, all, particles * field, stream);
      } else {
        check(cudaMemcpy2DAsync(work, field * sizeof(float), all, particle * sizeof(float),
                                field * sizeof(float), particles, cudaMemcpyHostToDevice, stream));
      }
      check(launch_smooth(work, particles * field, 8000, stream));
      check(cudaStreamSynchronize(stream));
    }
  });
}

/// Relaxes a managed grid, which the host samples between rounds.
void managed_grid(bool fixed) {
  constexpr std::size_t size = 32 * mebibyte;
  float* grid = managed_floats(size);
  const auto prefetch = [&](cudaMemLocationType where) {
    if (fixed) check(cudaMemPrefetchAsync(grid, size * sizeof(float), {where, 0}, 0, nullptr));
  };
  timed([&] {
    for (int round = 0; round < 3; ++round) {
      prefetch(cudaMemLocationTypeDevice);
      for (int step = 0; step < 4; ++step) check(launch_smooth(grid, size, 4000, nullptr));
      prefetch(cudaMemLocationTypeHost);
      check(cudaDeviceSynchronize());
      for (std::size_t i = 0; i < size; i += 4 * kibibyte) grid[i] += 1;
    }
  });
}

}  // namespace planted
