#include "tests/programs/driver/gpu.h"

#include <array>
#include <cstdio>
#include <cstring>

namespace driver_program {
namespace {

/// The driver compiles this itself, for whichever GPU it has.
constexpr const char* mix_kernel = R"(
.version 7.0
.target sm_52
.address_size 64
.visible .entry mix(.param .u64 target, .param .u64 source, .param .u32 words, .param .u32 delay) {
  .reg .pred %p;
  .reg .u32 %index, %stride, %words, %delay, %start, %a, %b;
  .reg .u64 %target, %source, %offset, %to, %from;
  ld.param.u64 %target, [target];
  ld.param.u64 %source, [source];
  ld.param.u32 %words, [words];
  ld.param.u32 %delay, [delay];
  mov.u32 %start, %clock;
WAIT:
  mov.u32 %a, %clock;
  sub.u32 %a, %a, %start;
  setp.lt.u32 %p, %a, %delay;
  @%p bra WAIT;
  mov.u32 %a, %ctaid.x;
  mov.u32 %b, %ntid.x;
  mov.u32 %index, %tid.x;
  mad.lo.u32 %index, %a, %b, %index;
  mov.u32 %a, %nctaid.x;
  mul.lo.u32 %stride, %a, %b;
NEXT:
  setp.ge.u32 %p, %index, %words;
  @%p bra DONE;
  mul.wide.u32 %offset, %index, 4;
  add.u64 %to, %target, %offset;
  add.u64 %from, %source, %offset;
  ld.u32 %a, [%to];
  ld.u32 %b, [%from];
  mad.lo.u32 %a, %a, 3, %b;
  st.u32 [%to], %a;
  add.u32 %index, %index, %stride;
  bra NEXT;
DONE:
  ret;
}
)";

CUfunction load_mix() {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  check(cuda.cuModuleLoadData(&module, mix_kernel));
  check(cuda.cuModuleGetFunction(&function, module, "mix"));
  return function;
}

}  // namespace

void expect(bool holds, std::source_location where) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u: this does not hold.\n", where.file_name(), where.line());
  std::_Exit(1);
}

void check(CUresult result, std::source_location where) {
  if (result != CUDA_SUCCESS) std::fprintf(stderr, "The driver returned error %d.\n", result);
  expect(result == CUDA_SUCCESS, where);
}

CUcontext use_gpu(CUdevice device) {
  CUcontext context = nullptr;
  check(cuda.cuInit(0));
  check(cuda.cuDevicePrimaryCtxRetain(&context, device));
  check(cuda.cuCtxSetCurrent(context));
  return context;
}

CUstream make_stream(unsigned flags) {
  CUstream stream = nullptr;
  check(cuda.cuStreamCreate(&stream, flags));
  return stream;
}

CUdeviceptr device_memory(std::size_t bytes) {
  CUdeviceptr address = 0;
  check(cuda.cuMemAlloc(&address, bytes));
  return address;
}

void* pinned_memory(std::size_t bytes) {
  void* pointer = nullptr;
  check(cuda.cuMemAllocHost(&pointer, bytes));
  return pointer;
}

void mix(CUdeviceptr target, CUdeviceptr source, std::size_t bytes, CUstream stream, std::uint32_t delay) {
  static CUfunction function = load_mix();
  auto words = static_cast<std::uint32_t>(bytes / sizeof(std::uint32_t));
  std::array<void*, 4> arguments{&target, &source, &words, &delay};
  check(cuda.cuLaunchKernel(function, 32, 1, 1, 256, 1, 1, 0, stream, arguments.data(), nullptr));
}

void fill(void* memory, std::size_t bytes, std::uint64_t seed) {
  auto* const start = static_cast<std::uint8_t*>(memory);
  constexpr std::uint64_t odd_step = 0x9e3779b97f4a7c15;
  std::uint64_t word = (seed + 1) * 0xd1342543de82ef95;
  std::size_t offset = 0;
  for (; offset + sizeof word <= bytes; offset += sizeof word, word += odd_step)
    std::memcpy(start + offset, &word, sizeof word);
  std::memcpy(start + offset, &word, bytes - offset);
}

Data data(std::size_t bytes, std::uint64_t seed) {
  Data made(bytes);
  fill(made.data(), bytes, seed);
  return made;
}

Data read(CUdeviceptr address, std::size_t bytes) {
  Data got(bytes);
  check(cuda.cuMemcpyDtoH(got.data(), address, bytes));
  return got;
}

}  // namespace driver_program
