// The parts of the injected library that need no GPU.
#include <array>

#include <cupti.h>

#include "profiling/cupti/call_readers.h"
#include "profiling/formats/symbols.h"
#include "profiling/inject/gate.h"
#include "profiling/inject/rows.h"
#include "profiling/inject/stacks.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

TEST(CallTypes, AreToldByNameAndTheirArgumentsRead) {
  EXPECT_TRUE(call_type("cudaGetLastError_v3020").traits.is_chatter);
  EXPECT_EQ(call_type("cuCtxSynchronize_v2").does, CallInProgress::Does::Wait);
  EXPECT_EQ(call_type("cudaGraphAddMemcpyNode_v10000").does, CallInProgress::Does::Other);
  EXPECT_EQ(call_type("cuMemcpyHtoD").read, nullptr) << "its first version has another layout";
  std::array<char, 2> ends{};
  const cudaMemcpy2DAsync_ptsz_v7000_params given{
      ends.data(), 256, &ends[1], 1024, 200, 30, cudaMemcpyHostToDevice, nullptr};
  CallInProgress call;
  call_type("cudaMemcpy2DAsync_ptsz_v7000").read(&given, call);
  EXPECT_EQ(call.source, &ends[1]);
  EXPECT_EQ(call.shape.value().target_pitch, 256);
}

TEST(CallTypes, ThreeDimensionalCopiesStartAtTheirPositions) {
  std::array<char, 4096> memory{};
  cudaMemcpy3DParms copy{};
  copy.srcPtr = copy.dstPtr = {memory.data(), 64, 64, 8};
  copy.dstPos = {5, 2, 3};
  copy.extent = {16, 2, 1};
  const cudaMemcpy3D_v3020_params given{&copy};
  CallInProgress call;
  call_type("cudaMemcpy3D_v3020").read(&given, call);
  EXPECT_EQ(call.source, memory.data());
  EXPECT_EQ(call.target, &memory[(3 * 8 + 2) * 64 + 5]);
}

TEST(RowHashes, DependOnTheRowsBytesAlone) {
  const FetchBytes in_place = [](const char* address, Bytes bytes) {
    return bytes <= largest_fetch ? address : nullptr;
  };
  for (const auto& [width, pitch] :
       {std::pair<Bytes, Bytes>{1000, 1003}, {3, 5 * mebibyte}, {5 * mebibyte, 6 * mebibyte}}) {
    const std::int64_t height = 12 * mebibyte / pitch;
    std::string scattered(height * pitch, '-');
    std::string packed;
    for (std::int64_t row = 0; row < height; ++row) {
      scattered[row * pitch + width - 1] = static_cast<char>(row);
      packed += scattered.substr(row * pitch, width);
    }
    const std::optional<ContentHash> hash = hash_rows({packed.data(), std::ssize(packed)}, in_place);
    ASSERT_TRUE(hash);
    scattered[width] = '!';
    EXPECT_EQ(hash_rows({scattered.data(), width, height, pitch}, in_place), hash) << width;
    scattered[(height - 1) * pitch] = '!';
    EXPECT_NE(hash_rows({scattered.data(), width, height, pitch}, in_place), hash) << width;
  }
}

TEST(Variables, AreReadFromTheLineThatAllocates) {
  EXPECT_EQ(allocated_variable("  cudaMalloc((void**)& J_cuda, sizeof(float)* size_I);"), "J_cuda");
  EXPECT_EQ(allocated_variable("CHECK( cudaMallocAsync( &grid->cells, n, s ) );"), "grid->cells");
  EXPECT_EQ(allocated_variable("cudaMallocManaged(reinterpret_cast<void **>(&layers[i]), n);"), "layers[i]");
  EXPECT_EQ(allocated_variable("cudaMalloc(&s[1].x, n); // cudaMalloc(&old, n);"), "s[1].x");
  EXPECT_EQ(allocated_variable("cudaMalloc(&a, n); cudaMalloc(&b, n);"), "");
  EXPECT_EQ(allocated_variable("cudaMalloc(&all.at(i), n);"), "");
  EXPECT_EQ(allocated_variable("cuMemAlloc(&(job.input), n); // password"), "job.input");
  EXPECT_EQ(allocated_variable("cudaMalloc(pointer, a & b);"), "");
  EXPECT_EQ(allocated_variable("thrust::device_vector<int> keys(&begin, &end);"), "");
}

TEST(Gate, AdmitsWorkThatItsRangeIssuedThoughItRunsLater) {
  Gate gate(100, 1000, "step");
  EXPECT_TRUE(gate.is_its_range("Step#3"));
  for (const std::uint32_t call : {5, 9}) {
    gate.enter_range(Nanoseconds{100} * call);
    gate.note_call(call);
    gate.leave_range(Nanoseconds{100} * call + 10);
  }
  EXPECT_TRUE(gate.admits({.start = 700, .correlation = 5}));
  EXPECT_FALSE(gate.admits({.start = 905, .correlation = 7}));
  EXPECT_TRUE(gate.admits({.start = 905}));
  EXPECT_FALSE(gate.admits({.start = 1000, .correlation = 9}));
}

TEST(Stacks, NameTheUsersLine) {
  std::string spooled;
  SpoolWriter spool([&](std::string_view bytes) {
    spooled += bytes;
    return bytes.size();
  });
  StackTaker stacks(spool);
  const int line = (stacks.take({}), __LINE__);
  spool.flush();
  BlockReader blocks;
  blocks.feed(spooled);
  const std::string stack = blocks.next().value().payload.substr(sizeof(std::uint32_t));
  // Up to the taker's own frame, a real program has libraries that are passed over. A sanitizer adds one.
  const std::size_t taker = stack.find("profiling-tests");
  EXPECT_EQ(Symbolizer().call_site(stack.substr(stack.find('\n', taker))).place,
            "cupti_inject_test.cpp:" + std::to_string(line) + " in TestBody");
  EXPECT_EQ(Symbolizer().call_site("\n1234 /gone/solver").place, "solver+0x1234");
}

}  // namespace
}  // namespace copyscope
