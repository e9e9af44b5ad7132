#include "engine/experiment/verify/same_job.h"

#include <algorithm>

#include <fmt/core.h>
#include <xxhash.h>

#include "engine/experiment/verify/access.h"
#include "engine/experiment/verify/expected_data.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// Moving the input or the result to the other side of the link makes another job, and pinning it does not.
class Fingerprints {
 public:
  explicit Fingerprints(const Plan& plan) : plan_(plan), data_(plan.buffers.size()) {
    data_.apply(plan);
    for (const PlanBuffer& buffer : plan.buffers)
      sources_.push_back(lower(buffer.name) + (buffer.on_device() ? " on the GPU" : " on the host"));
  }

  /// The first half hashes where the bytes come from. The second also hashes the arithmetic done on them.
  std::string of(std::size_t index) const {
    const PlanBuffer& buffer = plan_.buffers[index];
    const char* side = buffer.on_device() ? "GPU\n" : "host\n";
    if (buffer.memory == Memory::Managed) side = "managed\n";
    const auto hash = [&](bool arithmetic) {
      const std::string text = side + data_.describe(index, buffer.size, sources_, arithmetic);
      return static_cast<std::uint32_t>(XXH3_64bits(text.data(), text.size()));
    };
    return fmt::format("{:08x}-{:08x}", hash(false), hash(true));
  }

 private:
  const Plan& plan_;
  ExpectedData data_;
  std::vector<std::string> sources_;
};

bool is_written(const Plan& plan, std::size_t buffer) {
  bool written = false;
  for (const Op& op : plan.ops)
    each_access(plan, op, [&](const Access& access) {
      written = written || (access.writes && access.buffer == buffer);
    });
  return written;
}

Nanoseconds fixed_time(const Plan& plan, OpKind kind) {
  Nanoseconds sum = 0;
  for (const Op& op : plan.ops) sum += op.kind == kind ? op.amount : 0;
  return sum;
}

}  // namespace

Exercise exercise_with_job_of(const Plan& plan) {
  std::vector<bool> is_result(plan.buffers.size());
  for (const Op& op : plan.ops) {
    each_access(plan, op, [&](const Access& access) { is_result[access.buffer] = access.writes; });
    if (op.kind == OpKind::Free) is_result[op.target] = false;
  }
  Exercise exercise{.kernel_time = fixed_time(plan, OpKind::Spin),
                    .host_time = fixed_time(plan, OpKind::HostSpin)};
  const Fingerprints fingerprints(plan);
  for (const bool on_device : {false, true}) {
    for (std::size_t i = 0; i < plan.buffers.size(); ++i) {
      if (is_result[i] && plan.buffers[i].on_device() == on_device)
        exercise.results[plan.buffers[i].name] = fingerprints.of(i);
    }
    if (!exercise.results.empty()) break;
  }
  return exercise;
}

std::string job_difference(const Exercise& exercise, const Plan& plan) {
  const Fingerprints fingerprints(plan);
  for (const auto& result : exercise.results) {
    const auto buffer = std::ranges::find_if(
        plan.buffers, [&](const PlanBuffer& each) { return same_name(each.name, result.first); });
    if (buffer == plan.buffers.end())
      return fmt::format("The result belongs in the buffer {}, which is gone.", in_quotes(result.first));
    const std::string own = fingerprints.of(buffer - plan.buffers.begin());
    if (own == result.second) continue;
    const std::string name = in_quotes(buffer->name);
    if (!is_written(plan, buffer - plan.buffers.begin()))
      return fmt::format("The result belongs in the buffer {}, and no step writes to it.", name);
    if (result.second.starts_with(own.substr(0, own.find('-'))))
      return fmt::format(
          "The right data reaches {}, but the kernels do another number of multiply-adds on it.", name);
    return fmt::format(
        "Not all of the input reaches its place in {}. Check the copies. The input and the result must keep "
        "their names and sizes, and stay on the host or on the GPU.",
        name);
  }
  for (const auto& [kind, needed, what] :
       {std::tuple{OpKind::Spin, exercise.kernel_time, "kernels of a fixed time"},
        {OpKind::HostSpin, exercise.host_time, "work on the CPU"}}) {
    if (const Nanoseconds done = fixed_time(plan, kind); done < needed)
      return fmt::format("The job has {} of {}, and this run has {}.",
                         format_duration(static_cast<double>(needed)), what,
                         format_duration(static_cast<double>(done)));
  }
  return "";
}

}  // namespace copyscope
