// Simulating a Plan and following its data, at sizes a hundredfold apart. Needs no GPU.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "engine/experiment/format/check.h"
#include "engine/experiment/format/yaml.h"
#include "engine/experiment/verify/expected_data.h"
#include "engine/prediction/model/simulator.h"

namespace copyscope {
namespace {

/// A pipeline on four streams whose trace has about as many events as the benchmark's argument.
Plan pipeline_plan(const benchmark::State& state) {
  const std::string yaml = fmt::format(R"(
buffers: {{in: {{memory: pinned, size: {0}K}}, gpu: {{memory: device, size: {0}K}}, out: {{memory: pinned, size: {0}K}}}}
steps:
  - chunks: {{size: 64K, streams: 4}}
    steps: [{{copy: {{from: in, to: gpu}}}}, {{kernel: {{buffer: gpu, rounds: 2000}}}}, {{copy: {{from: gpu, to: out}}}}]
)",
                                       64 * (state.range(0) / 6));
  return require_valid(read_experiment(yaml, ""), "").plan(0);
}

Trace pipeline_trace(const benchmark::State& state) {
  return simulate(pipeline_plan(state), load_profile(default_profile));
}

template <class Work>
void repeat(benchmark::State& state, const Work& work) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(work());
}

void simulating(benchmark::State& state) {
  repeat(state, [&] { return pipeline_trace(state).size(); });
}

void following_the_data(benchmark::State& state) {
  const Plan plan = pipeline_plan(state);
  repeat(state, [&] {
    ExpectedData expected(plan.buffers.size());
    expected.apply(plan);
    return 0;
  });
}

void sizes(benchmark::internal::Benchmark* bench) {
  bench->Arg(100'000)->Arg(1'000'000)->Arg(10'000'000)->Unit(benchmark::kMillisecond)->UseRealTime();
}

BENCHMARK(simulating)->Apply(sizes);
BENCHMARK(following_the_data)->Apply(sizes);

}  // namespace
}  // namespace copyscope
