#include "engine/prediction/model/simulator.h"

#include <random>

#include <fmt/core.h>

#include "engine/app/use_cases/calibrate_device.h"
#include "engine/app/use_cases/open.h"
#include "engine/app/use_cases/simulated_runner.h"
#include "engine/experiment/verify/forewarn.h"
#include "engine/prediction/model/calibration.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

/// Round figures and no latencies, so that times can be worked out by hand: a byte takes a nanosecond.
DeviceProfile plain_profile() {
  const Curve nanosecond_a_byte{{{1, 1}}};
  const LinkProfile link{nanosecond_a_byte, nanosecond_a_byte, {{{1, 2}}}};
  return {.device = {.copy_engines = 2},
          .measured_on = "",
          .upload = link,
          .download = link,
          .device_copy = nanosecond_a_byte,
          .host_copy = nanosecond_a_byte,
          .memset = nanosecond_a_byte,
          .kernel = {nanosecond_a_byte},
          .latency = {},
          .memory = {},
          .pieces = {},
          .placement = {}};
}

Trace simulated(const std::string& steps, const DeviceProfile& profile) {
  return simulate(experiment_from(with_buffers(steps)).plan(0), profile);
}

const std::string both_ways =
    "{copy: {from: in, to: a, size: 1000}}, {copy: {from: b, to: out, size: 1000, stream: 1}}";

TEST(Simulator, DirectionsOverlapOnlyWithTwoCopyEngines) {
  DeviceProfile profile = plain_profile();
  EXPECT_EQ(simulated(both_ways, profile).length(), 1000);
  profile.upload.duplex_speed = 0.5;
  EXPECT_EQ(simulated(both_ways, profile).length(), 1500) << "half speed until the download ends, then full";
  profile.device.copy_engines = 1;
  EXPECT_EQ(simulated(both_ways, profile).length(), 2000);
}

TEST(Simulator, BlockingAndPageableCopiesHoldTheHost) {
  const std::string then_download = ", size: 1000}}, {copy: {from: b, to: out, size: 1000, stream: 1}}";
  EXPECT_EQ(simulated("{copy: {from: in, to: a, blocking: true" + then_download, plain_profile()).length(),
            2000);
  EXPECT_EQ(simulated("{copy: {from: paged, to: a" + then_download, plain_profile()).length(), 3000);
}

TEST(Simulator, SmallCopiesAreBoundByTheHost) {
  DeviceProfile profile = plain_profile();
  profile.latency.copy_call = 100;
  const Trace trace = simulated("{repeat: 50, steps: [{copy: {from: in, to: a, size: 10}}]}", profile);
  EXPECT_EQ(trace.length(), 5010);
  EXPECT_EQ(device_totals(trace).at(0).idle, 49 * 90);
}

TEST(Simulator, SmallKernelsRunSideBySideAndFullOnesDoNot) {
  EXPECT_EQ(
      simulated("{kernel: {buffer: a, duration: 1 ms}}, {kernel: {buffer: b, duration: 1 ms, stream: 1}}",
                plain_profile())
          .length(),
      millisecond);
  EXPECT_EQ(simulated("{memset: {buffer: a, size: 1000}}, {memset: {buffer: b, size: 1000, stream: 1}}",
                      plain_profile())
                .length(),
            2000);
}

RC_GTEST_PROP(Simulator, KeepsStreamOrderAndSyncs, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  std::string steps = "sync";
  for (auto count = random() % 30; count > 0; --count) {
    constexpr std::array heads{"copy: {from: in, to: a",    "copy: {from: a, to: out",
                               "copy: {from: paged, to: a", "copy: {from: a, to: b",
                               "memset: {buffer: a",        "kernel: {buffer: a, rounds: 500"};
    steps += random() % 8 == 0
                 ? ", sync"
                 : fmt::format(", {{{}, size: {}, stream: {}}}}}", heads.at(random() % heads.size()),
                               4 << (random() % 22), random() % 3);
  }
  const Trace trace = simulated(steps, load_profile("h200"));
  std::map<std::uint32_t, EventId> last_in_stream;
  std::map<EventKind, Nanoseconds> link_free;
  for (EventId id = 0; id < trace.size(); ++id) {
    const Event work = trace.event(id);
    if (!is_gpu_work(work.kind)) continue;
    const EventId call = trace.columns().call[id];
    RC_ASSERT(work.start >= trace.event(call).start);
    if (const auto before = last_in_stream.find(work.place.stream); before != last_in_stream.end()) {
      RC_ASSERT(trace.event(before->second).end <= work.start && trace.columns().call[before->second] < call);
    }
    last_in_stream[work.place.stream] = id;
    if (is_transfer(work.kind)) RC_ASSERT(std::exchange(link_free[work.kind], work.end) <= work.start);
    for (EventId later = call + 1; later < trace.size(); ++later) {
      if (trace.event(later).kind == EventKind::Sync) RC_ASSERT(trace.event(later).end >= work.end);
    }
  }
}

TEST(Simulator, TheLegacyStreamOrdersOnlyBlockingStreams) {
  const auto with = [](const std::string& kind) {
    return simulated("{streams: legacy, steps: [copy: {from: in, to: a, size: 1000}]}, {streams: " + kind +
                         ", steps: [copy: {from: b, to: out, size: 1000}]}",
                     plain_profile())
        .length();
  };
  EXPECT_EQ(with("non-blocking"), 1000);
  EXPECT_EQ(with("blocking"), 2000);
  EXPECT_EQ(with("per-thread"), 2000);
}

TEST(Simulator, EventsOrderStreamsAndThreadsRunSideBySide) {
  EXPECT_EQ(simulated("copy: {from: in, to: a, size: 1000}, record: e, wait: {event: e, stream: 1}, copy: "
                      "{from: b, to: out, size: 1000, stream: 1}",
                      plain_profile())
                .length(),
            2000);
  EXPECT_EQ(simulated("{thread: 1, steps: [host: 3 us]}, host: 2 us", plain_profile()).length(), 3000);
  EXPECT_EQ(
      simulated("{thread: 1, steps: [host: 3 us]}, sync: threads, host: 2 us", plain_profile()).length(),
      5000);
}

TEST(Simulator, OnlyAsManyStreamsRunAsThereAreQueues) {
  const std::string kernels =
      with_buffers("{chunks: {size: 4M, streams: 16}, steps: [kernel: {buffer: a, duration: 1 ms}]}");
  EXPECT_EQ(simulate(experiment_from(kernels).plan(0), plain_profile()).length(), 2 * millisecond);
  EXPECT_EQ(simulate(experiment_from(kernels + "environment: {CUDA_DEVICE_MAX_CONNECTIONS: 16}").plan(0),
                     plain_profile())
                .length(),
            millisecond);
}

TEST(Profile, BundledOnesReadBackAndBadOnesAreRefused) {
  ASSERT_THAT(bundled_profile_names(), ElementsAre("h100", "h200"));
  DeviceProfile profile = load_profile("H200");
  EXPECT_EQ(read_profile(write_profile(profile), ""), profile);
  profile.upload.pinned.points.clear();
  EXPECT_THAT(error_of([&] { read_profile(write_profile(profile), "mine.json"); }),
              HasSubstr("mine.json has a figure that is out of range"));
  EXPECT_THAT(error_of([] { read_profile("[1]", "mine.json"); }), HasSubstr("not a device profile"));
  EXPECT_THAT(error_of([] { read_profile(R"({"format": 9})", ""); }), HasSubstr("format 9"));
  std::string mistyped = write_profile(load_profile("h200"));
  mistyped.replace(mistyped.find("\"wake\":"), 7, R"("wake":"soon","x":)");
  EXPECT_THAT(error_of([&] { read_profile(mistyped, ""); }), HasSubstr("/latency/wake must be"));
  EXPECT_THAT(error_of([] { load_profile("h20"); }), HasSubstr("Did you mean 'h200'?"));
}

TEST(Calibration, RecoversTheProfileOfASimulatedDevice) {
  const DeviceProfile truth = load_profile("h200");
  SimulatedRunner runner(truth);
  std::size_t probes = 0;
  const DeviceProfile found = calibrate_device(runner, [&](std::size_t) { ++probes; }, {});
  // The simulator refuses no NUMA node, so eight are measured, where the count expects one and a refusal.
  EXPECT_EQ(probes, calibration_run_count() + std::size_t{7} * 3 - 1);
  EXPECT_EQ(found.upload.pinned, truth.upload.pinned);
  EXPECT_EQ(found.upload.largest_unblocked, truth.upload.largest_unblocked);
  EXPECT_NEAR(found.upload.duplex_speed, truth.upload.duplex_speed, 0.02);
  EXPECT_NEAR(found.latency.copy_call, truth.latency.copy_call, 2);
  EXPECT_NEAR(found.latency.handoff, truth.latency.handoff, 100);
  EXPECT_NEAR(found.kernel.rounds_rate, truth.kernel.rounds_rate, 2);
}

Nanoseconds time_of_steps(const std::string& steps, const DeviceProfile& profile) {
  return simulate(experiment_from("buffers: {a: {memory: pageable, size: 256M}, b: {memory: pageable, size: "
                                  "256M}, gpu: {memory: device, size: 256M}}\nsteps: [" +
                                  steps + "]")
                      .plan(0),
                  profile)
      .length();
}

TEST(HostCache, SpeedsUpTheCopiesOfAPassThatFitsInIt) {
  DeviceProfile profile = plain_profile();
  profile.upload.pinned = {{{10, 1}}};
  profile.upload.pageable_call = profile.upload.pageable;
  profile.upload_by_footprint = Curve{{{1000, 500}, {2000, 1000}, {4000, 4000}}};
  // Each call's fixed cost is a nanosecond.
  EXPECT_EQ(time_of_steps("copy: {from: a, to: gpu, size: 2000}", profile), 1001);
  EXPECT_EQ(time_of_steps("copy: {from: a, to: gpu, size: 4000}", profile), 4000);
  EXPECT_EQ(time_of_steps("{repeat: 2, steps: [copy: {from: a, to: gpu, size: 2000}]}", profile), 2002);
  EXPECT_EQ(
      time_of_steps("copy: {from: a, to: gpu, size: 2000}, copy: {from: b, to: gpu, size: 2000}", profile),
      4000);
  const auto in_rows = [&](int size) {
    return time_of_steps(
        fmt::format("copy: {{from: a, to: gpu, sizes: {}, count: {}, method: 2d}}", size, 2000 / size),
        profile);
  };
  EXPECT_EQ(in_rows(400), 2000) << "the measured cost of a short row has the gain";
  EXPECT_NEAR(in_rows(1000), 1440, 1);
  EXPECT_EQ(time_of_steps("copy: {from: a, to: b, size: 1000}", profile), 501);
  EXPECT_EQ(time_of_steps("copy: {from: gpu, to: a, size: 1000}", profile), 2000)
      << "a download gains nothing";
  profile.upload.pinned = {{{5, 4}}};
  EXPECT_EQ(time_of_steps("copy: {from: a, to: gpu, size: 2000}", profile), 1600) << "the link is the limit";
}

TEST(HostCache, IsLeftOutWithAProfileThatLacksIt) {
  const DeviceProfile old = load_profile(source_file("tests/data/formats/profile-1.json"));
  ASSERT_FALSE(old.upload_by_footprint);
  EXPECT_EQ(read_profile(write_profile(old), ""), old);
  EXPECT_NEAR(time_of_steps("copy: {from: a, to: gpu, size: 16M}", old),
              old.upload.pageable_call.at(16 * mebibyte) + old.latency.wake, 10 * microsecond);
}

TEST(Calibration, FindsTheCacheOfASimulatedDevice) {
  const DeviceProfile truth = load_profile("h200");
  SimulatedRunner runner(truth);
  DeviceProfile found = calibrate_device(runner, [](std::size_t) {}, {});
  for (const char* size : {"8M", "32M", "64M", "256M"}) {
    const std::string upload = fmt::format("copy: {{from: a, to: gpu, size: {}}}", size);
    EXPECT_NEAR(ratio(time_of_steps(upload, found), time_of_steps(upload, truth)), 1, 0.03) << size;
  }
  found.upload_by_footprint->points.front().second = 0;
  EXPECT_THAT(error_of([&] { read_profile(write_profile(found), ""); }), HasSubstr("out of range"));
}

TEST(Placement, ChangesCopiesAndPinningByWhatTheProfileMeasured) {
  DeviceProfile profile = load_profile(default_profile);
  profile.placement = {{{1, 1, 1}, {2, 3, 1}}, Placement{1, 0.5, 0.25}};
  const auto time = [&](const std::string& memory, const std::string& steps = "copy: {from: a, to: b}") {
    return simulate(experiment_from("buffers: {a: {size: 256M, memory: " + memory +
                                    "}, b: {size: 256M, memory: device}}\nsteps: [" + steps + "]")
                        .plan(0),
                    profile)
        .length();
  };
  EXPECT_NEAR(ratio(time("pinned, numa: 1"), time("pinned, numa: 0")), 2, 0.01);
  EXPECT_NEAR(ratio(time("pageable, numa: 1, huge_pages: true"), time("pageable")), 1.5, 0.01);
  EXPECT_NEAR(ratio(time("pageable, huge_pages: true", "register: a"), time("pageable", "register: a")), 0.25,
              0.01);
  EXPECT_THAT(simulated_session(
                  "buffers: {a: {size: 1M, memory: pinned, numa: 9}}\nsteps: [host: {buffer: a, rounds: 1}]")
                  .run({})
                  .diagnostics.at(0)
                  .message,
              HasSubstr("no such NUMA node"));
}

TEST(Forewarning, NamesAnEveryWhoseRoundNeverComes) {
  const auto warnings = [](const std::string& rounds) {
    return forewarn(
        experiment_from(with_buffers("{repeat: 3, steps: [{every: " + rounds + ", steps: [memset: a]}]}")),
        1e6);
  };
  EXPECT_THAT(warnings("3"), IsEmpty());
  EXPECT_THAT(warnings("4").at(0).message, HasSubstr("never run"));
}

TEST(Simulator, StaysCloseToTheMeasuredLessons) {
  std::vector<double> factors;
  for (const Lesson& lesson : lessons()) {
    const Sweep measured = open_lesson(lesson.name).session.sweeps.front();
    const Sweep simulated = simulated_session(measured.experiment).sweeps.front();
    for (const copyscope::Run& run : measured.runs) {
      const copyscope::Run& twin = simulated.runs.at(simulated.run_called(run.name).value_or(0));
      if (!run.sound() || !twin.time()) continue;
      factors.push_back(std::exp(std::abs(std::log(ratio(twin.time()->median, run.time()->median)))));
    }
  }
  std::ranges::sort(factors);
  ASSERT_GT(factors.size(), 100);
  EXPECT_LT(factors[factors.size() / 2], 1.05);
  EXPECT_LT(factors[factors.size() * 9 / 10], 1.35);
  // The lessons and the profile are from two machines of one kind, whose costs for small copies differ.
  EXPECT_LT(factors.back(), 1.6);
}

}  // namespace
}  // namespace copyscope
