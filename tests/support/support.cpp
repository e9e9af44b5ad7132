#include "tests/support/support.h"

#include <cstdlib>
#include <random>

#include "engine/app/session/session_file.h"
#include "engine/app/use_cases/run_sweep.h"
#include "engine/experiment/format/yaml.h"
#include "profiling/base/files.h"

namespace copyscope {

std::filesystem::path source_file(const std::string& name) {
  const char* root = std::getenv("COPYSCOPE_SOURCE");
  return std::filesystem::path(root == nullptr ? COPYSCOPE_SOURCE : root) / name;
}

std::filesystem::path shared_file(const std::string& name) {
  const char* root = std::getenv("COPYSCOPE_SHARED");
  if (root == nullptr || !std::filesystem::exists(std::filesystem::path(root) / name)) return {};
  return std::filesystem::path(root) / name;
}

std::string file_text(const std::filesystem::path& path) {
  return read_file_start(path, static_cast<Bytes>(std::filesystem::file_size(path)));
}

bool built_with_cuda() {
  return TESTS_HAVE_CUDA;
}

void save_session(const Session& session, const std::filesystem::path& path) {
  replace_file(path, session_filler(session));
}

std::string Scratch::write(const std::string& name, std::string_view bytes) const {
  replace_file(path() / name, text_filler(std::string(bytes)));
  return path() / name;
}

std::string Scratch::script(const std::string& name, const std::string& lines) const {
  std::filesystem::permissions(write(name, "#!/bin/sh\n" + lines + '\n'), std::filesystem::perms::owner_all);
  return path() / name;
}

std::string Scratch::worker(const std::string& mishap) const {
  return script("worker", "echo $$ >>\"$0.pids\"; exec '" + sibling_program("replay-worker").string() +
                              "' '" + source_file("tests/data/recorded").string() + "' " + mishap +
                              " \"$@\"");
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

CheckedExperiment experiment_from(const std::string& yaml) {
  return require_valid(read_experiment(yaml, "test.yaml"), "test.yaml");
}

std::string with_buffers(const std::string& steps) {
  return "buffers: {in: {memory: pinned, size: 64M}, out: {memory: pinned, size: 64M}, paged: {memory: "
         "pageable, "
         "size: 64M}, a: {memory: device, size: 64M}, b: {memory: device, size: 64M}}\nsteps: [" +
         steps + "]\n";
}

std::string small_pipeline() {
  return "name: Small pipeline\nparameters: {chunk: [1M, 4M, 16M], streams: [1, 4]}\n" +
         with_buffers(
             "{chunks: {size: $chunk, streams: $streams}, steps: [{copy: {from: in, to: a}}, "
             "{kernel: {buffer: a, rounds: 1000}}, {copy: {from: a, to: out}}]}");
}

Session simulated_session(const std::string& yaml) {
  Sweep sweep = run_sweep(experiment_from(yaml), *choose_runner("sim", {}, {}).runner, {}, {});
  return {.experiment = sweep.experiment, .sweeps = {sweep}};
}

const std::string& no_gpu_reason() {
  static const std::string reason = probe_gpus({}, {}).no_gpu_reason;
  return reason;
}

Trace random_trace(std::uint32_t seed, int most) {
  std::mt19937 random(seed);
  const auto below = [&](std::uint32_t limit) { return static_cast<std::uint32_t>(random() % limit); };
  TraceBuilder builder;
  builder.cover(0, 1000);
  builder.name_device(0, "First");
  builder.name_stream({.stream = 1}, "one");
  const std::uint32_t longest = 1 + below(100);
  for (std::uint32_t count = below(most + 1); count > 0; --count) {
    Event event{.start = below(900),
                .name = builder.intern("name" + std::to_string(below(3))),
                .kind = static_cast<EventKind>(below(event_kind_count))};
    if (event.kind == EventKind::Kernel && below(3) == 0) {
      event.name = builder.intern("ncclKernel_AllReduce");
      event.group = builder.intern("group" + std::to_string(below(2)));
    }
    event.end = event.start + below(longest);
    event.place =
        is_gpu_work(event.kind) ? Place{.device = below(2), .stream = below(3)} : Place{.thread = below(2)};
    if (is_copy(event.kind)) {
      event.bytes = below(5000);
      event.merged = below(4) / 3;
      event.source = static_cast<MemoryKind>(below(memory_kind_count));
    }
    builder.add(event, below(most + 1));
  }
  return std::move(builder).finish();
}

}  // namespace copyscope
