#include "engine/experiment/code/cuda_code.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/experiment/code/buffer_code.h"
#include "engine/experiment/code/step_code.h"
#include "profiling/base/embedded.h"
#include "profiling/base/text.h"

namespace copyscope {

/// Each is named after the function or class that it defines.
std::vector<EmbeddedFile> embedded_helpers();

namespace {

/// A line end would close the comment, and a backslash at its end would draw the next line into it.
std::string as_comment(const std::string& text) {
  std::string line = printable(text);
  std::ranges::replace(line, '\n', ' ');
  return "// " + line + '.';
}

/// What is left allocated or pinned is undone, and managed pages go home.
Listing reset_code(const Plan& frame, const StepCode& steps) {
  Listing code;
  for (std::size_t i = 0; i < frame.buffers.size(); ++i) {
    const PlanBuffer& buffer = frame.buffers[i];
    const std::string name = buffer_identifier(frame, i);
    if (steps.registered.contains(i)) code.add(fmt::format("unpin({});", name));
    if (buffer.transient) {
      Listing release;
      release.add(release_code(frame, i, "nullptr"));
      code.add_block(fmt::format("if ({} != nullptr) {{", name), release);
    } else if (buffer.used && buffer.memory == Memory::Managed) {
      code.add(fmt::format("CHECK(cudaMemPrefetchAsync({}, {}, {{cudaMemLocationTypeHost, 0}}, 0));", name,
                           size_literal(buffer.size)));
    }
  }
  return code;
}

struct SetUp {
  Listing declarations{};
  Listing code{};
};

void set_up_buffers(const Plan& frame, SetUp& out) {
  if (std::ranges::any_of(frame.buffers,
                          [](const PlanBuffer& each) { return each.used && each.memory == Memory::Pool; }))
    out.code.add("keep_pool_memory();");
  for (std::size_t i = 0; i < frame.buffers.size(); ++i) {
    const PlanBuffer& buffer = frame.buffers[i];
    const std::string name = buffer_identifier(frame, i);
    if (buffer.used) out.declarations.add(fmt::format("char* {};", name));
    if (!buffer.used || buffer.transient) continue;
    out.code.add(allocation_code(frame, i, "nullptr"));
    if (!buffer.on_device())
      out.code.add(fmt::format("std::memset({}, 1, {});", name, size_literal(buffer.size)));
  }
}

void set_up_streams(const Plan& frame, const StepCode& steps, SetUp& out) {
  for (const auto& [family, count] : steps.streams) {
    const std::string name = stream_array(family);
    const char* flag = family.kind == StreamKind::Blocking ? "cudaStreamDefault" : "cudaStreamNonBlocking";
    if (!steps.body.mentions(name)) continue;
    if (family.high_priority && !out.code.mentions("highest"))
      out.code.add("int highest = 0;\nCHECK(cudaDeviceGetStreamPriorityRange(nullptr, &highest));");
    out.declarations.add(fmt::format("cudaStream_t {}[{}];", name, count));
    out.code.add(fmt::format("for (cudaStream_t& each : {}) CHECK(cudaStreamCreateWith{}(&each, {}{}));",
                             name, family.high_priority ? "Priority" : "Flags", flag,
                             family.high_priority ? ", highest" : ""));
  }
  if (frame.events > 0) {
    out.declarations.add(fmt::format("cudaEvent_t events[{}];", frame.events));
    out.code.add(
        "for (cudaEvent_t& each : events) CHECK(cudaEventCreateWithFlags(&each, cudaEventDisableTiming));");
  }
  if (steps.body.mentions("threads"))
    out.declarations.add(fmt::format("HostThread threads[{}];", steps.threads));
}

void set_up_stagers(const StepCode& steps, SetUp& out) {
  if (steps.stagers.empty()) return;
  out.declarations.add(fmt::format("std::optional<StreamStager> stagers[{}];", steps.stagers.size()));
  for (std::size_t i = 0; i < steps.stagers.size(); ++i) {
    const auto [threads, slot] = steps.stagers[i];
    out.code.add(fmt::format("stagers[{}].emplace({}, {});", i, threads, size_literal(slot)));
  }
}

Listing own_code(const Program& program) {
  StepCode steps = step_code(program);
  if (steps.body.mentions("threads")) steps.body.add("for (HostThread& thread : threads) thread.wait();");
  SetUp set_up;
  for (const auto& [name, value] : program.frame.environment)
    set_up.code.add(fmt::format(R"(setenv("{}", "{}", 1);)", name, value));
  set_up_buffers(program.frame, set_up);
  set_up_streams(program.frame, steps, set_up);
  set_up_stagers(steps, set_up);
  const Listing reset = reset_code(program.frame, steps);
  set_up.code.add(fmt::format(R"(std::printf("%.4f ms\n", time_passes(steps, {}) / 1e6);)",
                              reset.lines.empty() ? "nullptr" : "reset"));
  set_up.code.add("return 0;");

  Listing code = set_up.declarations;
  code.add_block("\nvoid steps() {", steps.body);
  if (!reset.lines.empty()) code.add_block("\nvoid reset() {", reset);
  code.add_block("\nint main() {", set_up.code);
  return code;
}

}  // namespace

Listing cuda_code(const CheckedExperiment& experiment, std::size_t run) {
  const Listing own = own_code(experiment.program(run));
  const std::string& name = experiment.experiment.name;
  Listing code;
  code.add(as_comment(experiment.run_name(run) == name ? name : name + ": " + experiment.run_name(run)));
  code.add(std::string(code_signature) + " Build it with: nvcc -O2 -arch=native FILE.cu");
  std::vector<EmbeddedFile> helpers = embedded_helpers();
  // The stream's stager is built on the stager, and everything on the prelude.
  std::ranges::sort(helpers, {},
                    [](const EmbeddedFile& each) { return std::pair(each.stem() != "prelude", each.name); });
  for (const EmbeddedFile& helper : helpers) {
    if (helper.stem() != "prelude" && !own.mentions(helper.stem()) &&
        (helper.stem() != "Stager" || !own.mentions("StreamStager")))
      continue;
    code.add(helper.bytes);
    code.add("");
  }
  code.add(own);
  return code;
}

std::size_t run_named(const CheckedExperiment& experiment, std::string_view name) {
  for (std::size_t run = 0; run < experiment.runs.size(); ++run) {
    if (experiment.run_name(run) == name) return run;
  }
  return 0;
}

}  // namespace copyscope
