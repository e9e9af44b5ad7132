#include "engine/app/report/compared_times.h"

#include <array>
#include <cmath>
#include <numeric>
#include <set>

#include "engine/app/report/job_report.h"
#include "engine/app/report/metrics.h"
#include "engine/app/report/program_report.h"

namespace copyscope {
namespace {

double counted_iterations(const Loop& loop) {
  return static_cast<double>(loop.counted());
}

/// A figure of the loop's totals, for one iteration.
double per_iteration(const Run& run, std::int64_t DeviceTotals::* figure) {
  double sum = 0;
  for (const DeviceTotals& device : run.program->devices) sum += static_cast<double>(device.*figure);
  return sum / counted_iterations(*headline_loop(run));
}

/// A fix may change an iteration's copies and some of its kernels. One that merges iterations changes how
/// many there are and what each does, so that only their sum can be compared.
bool have_same_loop(const Run& a, const Run& b) {
  if (headline_loop(a) == nullptr || headline_loop(b) == nullptr) return false;
  std::set<std::string_view> names;
  for (const KernelTotals& kernel : a.program->kernels) names.insert(kernel.name);
  const auto shared = static_cast<std::size_t>(std::ranges::count_if(
      b.program->kernels, [&](const KernelTotals& kernel) { return names.contains(kernel.name); }));
  if (2 * shared < std::min(names.size(), b.program->kernels.size())) return false;
  const auto near = [](double one, double other, double share) {
    return std::abs(one - other) <= share * std::max(one, other);
  };
  // A recording may cut off an iteration or two, and a fix may change a kernel's time or count a little.
  constexpr double same_count = 0.02;
  constexpr double same_work = 0.2;
  const Loop& loop_a = *headline_loop(a);
  const Loop& loop_b = *headline_loop(b);
  if (near(static_cast<double>(loop_a.iterations()), static_cast<double>(loop_b.iterations()), same_count))
    return true;
  // With chunks of another size each iteration has the same kernels, and it is the sums that stay as they
  // were.
  const double more_iterations = static_cast<double>(loop_b.iterations() - loop_b.warm_up) /
                                 static_cast<double>(loop_a.iterations() - loop_a.warm_up);
  const auto is_shared_out = [&](std::int64_t DeviceTotals::* figure) {
    const double first = per_iteration(a, figure);
    const double other = per_iteration(b, figure);
    return !near(first, other, same_work) && near(first, other * more_iterations, same_work);
  };
  return shared > 0 &&
         near(per_iteration(a, &DeviceTotals::kernels), per_iteration(b, &DeviceTotals::kernels),
              same_work) &&
         !is_shared_out(&DeviceTotals::kernel) && !is_shared_out(&DeviceTotals::transfer);
}

/// Where every Nth iteration does more, or waits for the others, the median is not what an iteration costs.
bool needs_its_mean(const Loop& loop) {
  if (!loop.is_uneven()) return false;
  // One or two stalls say nothing of the program: the next run will have them elsewhere, or not at all.
  constexpr std::size_t most_stalls = 2;
  std::vector<Nanoseconds> times = loop.counted_lengths();
  if (times.size() <= 2 * most_stalls) return true;
  std::ranges::sort(times);
  const Nanoseconds without_stalls =
      std::accumulate(times.begin(), times.end() - most_stalls, Nanoseconds{0});
  const double mean = ratio(without_stalls, std::ssize(times) - std::int64_t{most_stalls});
  constexpr double far_from_median = 0.05;
  return std::abs(mean / static_cast<double>(std::max<Nanoseconds>(1, loop.time.median)) - 1) >
         far_from_median;
}

/// Of the mean time of an iteration in each of a few equal parts of the loop.
Timing time_by_parts(const Loop& loop) {
  const std::vector<Nanoseconds> times = loop.counted_lengths();
  // Each part must be long enough to hold what only every Nth iteration does.
  constexpr std::ptrdiff_t fewest_in_a_part = 20;
  constexpr std::ptrdiff_t most_parts = 7;
  const std::ptrdiff_t parts =
      std::clamp<std::ptrdiff_t>(std::ssize(times) / fewest_in_a_part, 1, most_parts);
  std::vector<Nanoseconds> means;
  for (std::ptrdiff_t part = 0; part < parts; ++part) {
    const auto first = times.begin() + part * std::ssize(times) / parts;
    const auto end = times.begin() + (part + 1) * std::ssize(times) / parts;
    means.push_back(std::accumulate(first, end, Nanoseconds{0}) / (end - first));
  }
  return summarize(std::move(means));
}

Basis basis_of(const Run& a, const Run& b) {
  if (!a.program || !b.program || !a.time() || !b.time())
    return a.subject.is_whole() || b.subject.is_whole() ? Basis::Whole : Basis::Range;
  if (!a.subject.is_whole() && !b.subject.is_whole()) return Basis::Range;
  return have_same_loop(a, b) ? Basis::Iteration : Basis::Work;
}

ComparedSide side_on(Basis basis, const Run& run, bool by_parts) {
  ComparedSide side{run, 1, run.time()};
  if (basis == Basis::Iteration) {
    const Loop& loop = *headline_loop(run);
    return {focus_of(run), counted_iterations(loop), by_parts ? time_by_parts(loop) : loop.time,
            loop.iteration(loop.typical()).start};
  }
  if (run.program && basis != Basis::Whole) side.start = run.program->work.start;
  if (basis != Basis::Work || !run.subject.is_whole()) return side;
  side.run.samples = {run.program->work.length()};
  side.run.budgets = run.program->work_budgets;
  side.time = side.run.time();
  return side;
}

}  // namespace

std::string_view name_of(Basis basis) {
  constexpr std::array<std::string_view, 4> names{"iteration", "range", "work", "whole"};
  return names.at(static_cast<std::size_t>(basis));
}

ComparedTimes compared_times(const Run& a, const Run& b) {
  const Basis basis = basis_of(a, b);
  const bool by_parts =
      basis == Basis::Iteration && (needs_its_mean(*headline_loop(a)) || needs_its_mean(*headline_loop(b)));
  ComparedTimes times{basis, side_on(basis, a, by_parts), side_on(basis, b, by_parts), by_parts};
  // Of two jobs, the rank to look at is one that holds either up.
  if (const JobSummary* job = job_of(b);
      job != nullptr && job->straggler && job_of(a) != nullptr && !job_of(a)->straggler && !b.subject.rank)
    times.a.run.lead_device = b.lead_device;
  // A's busiest GPU is set against the one of the same number, if B used that too.
  if (const DeviceTotals* busiest = main_device(times.a.run)) {
    const auto is_another = [id = busiest->id](const DeviceTotals& each) {
      return each.id != id || each.span == 0;
    };
    if (!std::ranges::all_of(times.b.run.devices, is_another)) std::erase_if(times.b.run.devices, is_another);
  }
  return times;
}

}  // namespace copyscope
