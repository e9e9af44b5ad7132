// Experiments as CUDA programs. tests/code checks what they do, and tests/bench/against_code.sh times them.
#include <fmt/core.h>

#include "engine/app/use_cases/open.h"
#include "engine/experiment/code/cuda_code.h"
#include "engine/experiment/format/yaml.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

CheckedExperiment checked_text(const std::string& yaml) {
  return require_valid(read_experiment(yaml, "test"), "test");
}

constexpr const char* oddly_named = R"(
name: "*/ \\"
buffers: {int: {memory: pinned, size: 1 GiB}, main: {memory: device, size: 1 GiB}}
steps:
  - sync
  - chunks: {size: 4 KiB, streams: 4}
    steps: [copy: {from: int, to: main}]
)";

TEST(CudaCode, KeepsLoopsAndKnowsEachLinesStep) {
  const Listing code = cuda_code(checked_text(oddly_named), 0);
  EXPECT_LT(code.lines.size(), 70);
  EXPECT_EQ(code.lines[0].text, "// */ \\.");
  const auto copy = std::ranges::find(code.lines, StepPath{1, 0}, &CodeLine::step);
  ASSERT_NE(copy, code.lines.end());
  EXPECT_EQ(copy->text,
            "    CHECK(cudaMemcpyAsync(d_main + offset, h_int + offset, size, cudaMemcpyHostToDevice, "
            "streams[i % 4]));");
}

// These experiments use every helper between them.
TEST(CudaCode, CompilesUnderNvccWithoutWarnings) {
  const std::string compiler = COPYSCOPE_NVCC;
  if (compiler.empty()) GTEST_SKIP() << "Built without CUDA";
  const std::vector<CheckedExperiment> experiments{
      checked_text(oddly_named), checked_text(file_text(source_file("tests/data/ways.yaml"))),
      checked_text(file_text(source_file("tests/code/corners.yaml")))};
  // One file, as the compiler takes seconds to read CUDA's headers.
  std::string includes;
  std::string programs;
  int count = 0;
  for (const CheckedExperiment& experiment : experiments) {
    for (std::size_t run = 0; run < experiment.runs.size(); ++run) {
      const Listing code = cuda_code(experiment, run);
      programs += fmt::format("#if CUDART_VERSION >= {}\nnamespace program{} {{\n",
                              code.mentions("cudaMemcpyBatchAsync") ? 12080 : 0, ++count);
      for (const CodeLine& line : code.lines)
        (line.text.starts_with("#include") ? includes : programs).append(line.text) += '\n';
      programs += "}\n#endif\n";
    }
  }
  EXPECT_GT(count, 30);
  const Scratch scratch;
  const std::string command = fmt::format("'{}' -Werror all-warnings -c -o /dev/null '{}'", compiler,
                                          scratch.write("all.cu", includes + programs));
  EXPECT_EQ(std::system(command.c_str()), 0);
}

}  // namespace
}  // namespace copyscope
