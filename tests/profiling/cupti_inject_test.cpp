// The parts of the injected library that need no GPU.
#include <array>

#include <cupti.h>

#include "profiling/cupti/call_readers.h"
#include "profiling/formats/symbols.h"
#include "profiling/inject/gate.h"
#include "profiling/inject/stacks.h"
#include "profiling/inject/upload_memory.h"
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

TEST(UploadMemory, TellsBytesThatAreStillThereFromThoseThatWere) {
  UploadMemory memory;
  std::array<char, 64> device{};
  const std::string bytes = "constant";
  const auto upload = [&](std::size_t to, const void* from) {
    return memory.note(
        {CallInProgress::Does::Copy, 0, from, &device.at(to), 8, CallInProgress::From::Either});
  };
  EXPECT_EQ(upload(0, bytes.data()), std::nullopt);
  EXPECT_EQ(upload(0, bytes.data()), Repeat::InPlace);
  EXPECT_EQ(upload(4, "somethin"), std::nullopt);
  EXPECT_EQ(upload(32, bytes.data()), Repeat::Replaced);
  memory.note({.does = CallInProgress::Does::Free, .target = &device[32]});
  EXPECT_EQ(upload(32, bytes.data()), Repeat::Replaced);
  EXPECT_EQ(upload(48, nullptr), std::nullopt) << "an address that cannot be read";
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
  const int line = (stacks.take(true), __LINE__);
  spool.flush();
  BlockReader blocks;
  blocks.feed(spooled);
  const std::string stack = blocks.next().value().payload.substr(sizeof(std::uint32_t));
  // Up to the taker's own frame, a real program has libraries that are passed over. A sanitizer adds one.
  const std::size_t taker = stack.find("profiling-tests");
  EXPECT_EQ(Symbolizer().call_site(stack.substr(stack.find('\n', taker))),
            "cupti_inject_test.cpp:" + std::to_string(line) + " in TestBody");
  EXPECT_EQ(Symbolizer().call_site("\n1234 /gone/solver"), "solver+0x1234");
}

}  // namespace
}  // namespace copyscope
