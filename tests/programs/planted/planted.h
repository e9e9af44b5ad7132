// Ordinary CUDA programs, each with one planted problem and a twin that is fixed by hand. They use none of
// our code. What they do after setting up is in an NVTX range called "work".
#pragma once

#include <functional>
#include <vector>

#include "tests/programs/kernels.h"

namespace planted {

/// Counts of floats.
constexpr std::size_t kibibyte = 1024 / sizeof(float);
constexpr std::size_t mebibyte = 1024 * kibibyte;

void check(cudaError_t status);

// These are filled with numbers that differ, and are never freed.
float* pageable_floats(std::size_t count);
float* pinned_floats(std::size_t count);
float* managed_floats(std::size_t count);
float* device_floats(std::size_t count);
std::vector<cudaStream_t> make_streams(std::size_t count, unsigned flags = cudaStreamNonBlocking);

void upload(float* target, const float* source, std::size_t count, cudaStream_t stream);
void download(float* target, const float* source, std::size_t count, cudaStream_t stream);
/// Keeps the CPU busy, as decoding a batch would.
void compute_on_host(int microseconds);

/// Runs `work` in the range, waits for the GPU, and prints the nanoseconds that this took.
void timed(const std::function<void()>& work);

void frames(bool fixed);
void records(bool fixed);
void one_stream(bool fixed);
void whole_array(bool fixed);
void forgotten_stream(bool fixed);
void sync_each_chunk(bool fixed);
void loss_each_step(bool fixed);
void scratch_each_chunk(bool fixed);
void scratch_each_call(bool fixed);
void lookup_table(bool fixed);
void one_field(bool fixed);
void managed_grid(bool fixed);
void slow_loader(bool fixed);

// These are healthy, and have no twin.
void pipeline(bool fixed);
void solver(bool fixed);
void double_buffer(bool fixed);

}  // namespace planted
