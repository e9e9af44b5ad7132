// Programs that iterate, and whose host holds up the GPU.
#include "tests/programs/planted/planted.h"

namespace planted {

/// Reads the loss back after each step of training. Its twin reads them all at the end.
void loss_each_step(bool fixed) {
  constexpr std::size_t size = 4 * mebibyte;
  constexpr int steps = 200;
  float* weights = device_floats(size);
  std::vector<float> losses(steps);
  timed([&] {
    for (int step = 0; step < steps; ++step) {
      compute_on_host(150);
      for (int layer = 0; layer < 3; ++layer) check(launch_smooth(weights, size, 2500, nullptr));
      if (!fixed) check(cudaMemcpy(&losses[step], weights + step, sizeof(float), cudaMemcpyDeviceToHost));
    }
    if (fixed) check(cudaMemcpy(losses.data(), weights, steps * sizeof(float), cudaMemcpyDeviceToHost));
  });
}

/// A function that allocates its own pinned and device buffers each time that it is called.
void scratch_each_call(bool fixed) {
  constexpr std::size_t size = 2 * mebibyte;
  void* staging = nullptr;
  float* work = nullptr;
  const auto allocate = [&] {
    check(cudaMallocHost(&staging, size * sizeof(float)));
    work = device_floats(size);
  };
  if (fixed) allocate();
  timed([&] {
    for (int call = 0; call < 50; ++call) {
      if (!fixed) allocate();
      check(cudaMemcpy(work, staging, size * sizeof(float), cudaMemcpyHostToDevice));
      check(launch_smooth(work, size, 30'000, nullptr));
      check(cudaMemcpy(staging, work, size * sizeof(float), cudaMemcpyDeviceToHost));
      if (fixed) continue;
      check(cudaFree(work));
      check(cudaFreeHost(staging));
    }
  });
}

/// Decodes each batch just before it is needed. Its twin has decoded them beforehand.
void slow_loader(bool fixed) {
  constexpr std::size_t size = 4 * mebibyte;
  constexpr std::size_t batches = 25;
  const float* data = pinned_floats(batches * size);
  float* work = device_floats(size);
  cudaStream_t stream = make_streams(1)[0];
  timed([&] {
    for (std::size_t batch = 0; batch < batches; ++batch) {
      if (!fixed) compute_on_host(5000);
      upload(work, data + batch * size, size, stream);
      check(launch_smooth(work, size, 40'000, stream));
      check(cudaStreamSynchronize(stream));
    }
  });
}

/// Keeps its grid on the GPU, and looks at the residual now and then.
void solver(bool /*fixed*/) {
  constexpr std::size_t size = 64 * mebibyte;
  float* grid = pinned_floats(size);
  float* work = device_floats(size);
  timed([&] {
    upload(work, grid, size, nullptr);
    for (int step = 1; step <= 120; ++step) {
      check(launch_smooth(work, size, 600, nullptr));
      if (step % 20 == 0) check(cudaMemcpy(grid, work, sizeof(float), cudaMemcpyDeviceToHost));
    }
    download(grid, work, size, nullptr);
  });
}

}  // namespace planted
