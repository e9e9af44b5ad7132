// Writes large synthetic traces in other tools' formats, to time our readers on.
// Usage: make-traces EVENTS FILE.json, or make-traces EVENTS EXPORT.sqlite, which repeats a real export's
// rows in place, or make-traces EVENTS FOLDER RANKS for a job with that many events on each rank.
#include <fstream>
#include <iostream>

#include <fmt/core.h>

#include "profiling/formats/database.h"

namespace {

/// An operator, its call and its kernel, with the fields that PyTorch writes.
void write_pytorch_trace(std::int64_t events, const char* file) {
  std::ofstream out(file);
  out << R"({"schemaVersion": 1, "deviceProperties": [{"id": 0, "name": "Synthetic"}], "traceEvents": [)";
  for (std::int64_t i = 1; i <= events / 3; ++i) {
    out << fmt::format(R"(
  {{
    "ph": "X", "cat": "cpu_op", "name": "aten::op{2}", "pid": 1102, "tid": 1102,
    "ts": {1}0.125, "dur": 8.813,
    "args": {{
      "External id": {0}, "Sequence number": {0}, "Fwd thread id": 1, "Ev Idx": {0}
    }}
  }},
  {{
    "ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 1102, "tid": 1102,
    "ts": {1}1.{2:03}, "dur": 4.768,
    "args": {{
      "External id": {0}, "cbid": 211, "correlation": {0}
    }}
  }},
  {{
    "ph": "s", "id": {0}, "pid": 1102, "tid": 1102, "ts": {1}1.{2:03}, "cat": "ac2g", "name": "ac2g"
  }},
  {{
    "ph": "X", "cat": "kernel", "name": "void at::native::vectorized_elementwise_kernel<4, at::native::Functor{2}<float>, at::detail::Array<char*, 3> >(int, at::detail::Array<char*, 3>) const", "pid": 0, "tid": 7,
    "ts": {1}9.{2:03}, "dur": 4.928,
    "args": {{
      "External id": {0}, "queued": 0, "device": 0, "context": 1, "stream": 7, "correlation": {0},
      "registers per thread": 24, "shared memory": 0, "blocks per SM": 1.6, "warps per SM": 25.6,
      "grid": [128, 1, 1], "block": [512, 1, 1], "est. achieved occupancy %": 40
    }}
  }},)",
                       i, 171'219'549'550'000 + i, i * 37 % 300);
  }
  out << R"({"ph": "i", "name": "Record Window End", "ts": 0}], "baseTimeNanoseconds": 0})";
}

/// One rank of a data-parallel job, with eight on each machine and its own clock. Rank 5 loads its data for 3
/// ms longer.
void write_rank(std::int64_t events, std::int64_t rank, std::int64_t ranks,
                const std::filesystem::path& file) {
  constexpr std::int64_t layers = 60;
  constexpr std::int64_t iteration_us = 8500;
  const std::int64_t clock = 1'700'000'000'000'000 + rank / 8 * 7919 % 8000;
  std::ofstream out(file);
  out << fmt::format(
      R"({{"distributedInfo": {{"rank": {}, "world_size": {}}}, "host_name": "node{}", "traceEvents": [{{}})",
      rank, ranks, rank / 8);
  std::int64_t correlation = 0;
  const auto add = [&](const char* category, const std::string& name, std::int64_t start, std::int64_t time) {
    out << fmt::format(
        ",\n"
        R"({{"ph": "X", "cat": "{}", "name": "{}", "pid": 1, "tid": 1, "ts": {}, "dur": {}, "args": {{"device": {}, "stream": 7, "correlation": {}}}}})",
        category, name, clock + start, time, rank % 8, correlation);
  };
  for (std::int64_t i = 0; i < events / (3 * layers + 4); ++i) {
    const std::int64_t start = i * iteration_us;
    const std::int64_t loaded = start + 300 + (rank * 31 + i * 17) % 200 + (rank == 5 ? 3000 : 0);
    add("user_annotation", fmt::format("ProfilerStep#{}", i), start, iteration_us - 1);
    for (std::int64_t layer = 0; layer < layers; ++layer) {
      ++correlation;
      add("cpu_op", fmt::format("aten::op{}", layer % 7), loaded + 16 * layer, 14);
      add("cuda_runtime", "cudaLaunchKernel", loaded + 16 * layer + 4, 6);
      add("kernel", fmt::format("layer_kernel_{}", layer % 12), loaded + 20 + 60 * layer, 58);
    }
    const std::int64_t issued = loaded + 16 * layers;
    const std::int64_t ready = loaded + 20 + 60 * layers;
    const std::int64_t end = start + iteration_us - 100 - i * 37 % 80;
    ++correlation;
    add("cuda_runtime", "cudaLaunchKernel", issued, 6);
    add("kernel", "ncclDevKernel_AllReduce_Sum_f32_RING_LL", ready, end - ready);
    ++correlation;
    add("cuda_runtime", "cudaStreamSynchronize", issued + 10, end - issued);
  }
  out << "]}\n";
}

void grow_nsight_export(std::int64_t events, const char* file) {
  copyscope::Database database = copyscope::Database::create(file);
  const auto tables = {"CUPTI_ACTIVITY_KIND_RUNTIME", "CUPTI_ACTIVITY_KIND_MEMCPY",
                       "CUPTI_ACTIVITY_KIND_KERNEL"};
  const std::int64_t period =
      database.integer("SELECT max(end) - min(start) FROM CUPTI_ACTIVITY_KIND_RUNTIME") + 1'000'000;
  const std::int64_t calls =
      database.integer("SELECT max(correlationId) - min(correlationId) + 1 FROM CUPTI_ACTIVITY_KIND_RUNTIME");
  std::int64_t rows = 0;
  for (const char* table : tables) rows += database.integer(fmt::format("SELECT count(*) FROM {}", table));
  for (const char* table : tables) {
    database.execute(fmt::format("BEGIN; CREATE TEMP TABLE copy AS SELECT * FROM {}", table));
    for (std::int64_t made = rows; made < events; made += rows) {
      database.execute(
          fmt::format("UPDATE copy SET start = start + {0}, end = end + {0}, correlationId = correlationId + "
                      "{1}; INSERT INTO {2} SELECT * FROM copy",
                      period, calls, table));
    }
    database.execute("DROP TABLE copy; COMMIT");
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 4) {
    const std::filesystem::path folder = argv[2];
    std::filesystem::create_directories(folder);
    for (std::int64_t rank = 0; rank < std::stoll(argv[3]); ++rank)
      write_rank(std::stoll(argv[1]), rank, std::stoll(argv[3]), folder / fmt::format("rank{}.json", rank));
    return 0;
  }
  if (argc != 3)
    throw std::runtime_error("Usage: make-traces EVENTS FILE.json|EXPORT.sqlite, or EVENTS FOLDER RANKS");
  (std::string_view(argv[2]).ends_with(".json") ? write_pytorch_trace : grow_nsight_export)(
      std::stoll(argv[1]), argv[2]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
