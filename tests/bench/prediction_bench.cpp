// Holds predictions against what was measured. against_predictions.sh makes the files; this needs no GPU.
// Usage: prediction-bench accuracy CHART.svg SESSION...
//        prediction-bench twins SLOW FIXED [SLOW FIXED]...
#include <algorithm>
#include <cmath>
#include <iostream>
#include <span>

#include <fmt/core.h>

#include "engine/app/use_cases/advise.h"
#include "engine/app/use_cases/open.h"
#include "engine/experiment/format/check.h"
#include "engine/experiment/format/yaml.h"
#include "engine/prediction/model/simulator.h"
#include "profiling/base/files.h"

namespace copyscope {
namespace {

void print_errors(const char* what, std::vector<double> errors) {
  std::ranges::sort(errors);
  const auto at = [&](double share) {
    return 100 * errors[std::lround(share * static_cast<double>(errors.size() - 1))];
  };
  if (!errors.empty())
    fmt::print("{}: {} points, median {:.1f}%, 90th percentile {:.1f}%, worst {:.1f}%\n", what, errors.size(),
               at(0.5), at(0.9), at(1));
}

/// On both axes, 100 µs to 1 s takes 440 pixels.
double pixels(double time) {
  return 110 * (std::log10(time) - 5);
}

std::string chart(const std::string& dots, const std::string& device) {
  std::string svg = fmt::format(
      R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="540" height="530" font-family="sans-serif" font-size="13">
<rect width="540" height="530" fill="white"/><text x="70" y="22" font-weight="bold">Simulated against measured, {}</text>
<g transform="translate(70 480)"><path d="M0 -7L433 -440H440V-432L8 0H0Z" fill="#ddd"/>
<text x="220" y="42" text-anchor="middle">Measured, end to end</text><text transform="rotate(-90)" x="220" y="-54" text-anchor="middle">Simulated</text>
<text x="14" y="-414" fill="#0072B2">● pinned</text><text x="14" y="-396" fill="#B36B00">○ pageable</text><text x="14" y="-378" fill="#666">grey: within 15%</text>
)svg",
      device);
  for (double time = 1e5; time <= 1e9; time *= 10) {
    svg += fmt::format(
        R"(<path d="M{0} 0v-440M0 -{0}h440" stroke="#ddd"/><text x="{0}" y="18" text-anchor="middle">{1}</text><text x="-6" y="-{0}" dy="4" text-anchor="end">{1}</text>)"
        "\n",
        std::lround(pixels(time)), format_exact({Dimension::Duration, std::llround(time)}));
  }
  return svg + dots + "</g></svg>\n";
}

void accuracy(const char* picture, std::span<char*> files) {
  std::array<std::vector<double>, 2> errors;
  std::string dots;
  std::string device;
  for (const char* file : files) {
    const Sweep sweep = open_results({file}).sweeps.front();
    const DeviceProfile profile = read_profile(sweep.profile, file);
    const CheckedExperiment experiment = require_valid(read_experiment(sweep.experiment, file), file);
    device = sweep.device.name;
    for (std::size_t i = 0; i < sweep.runs.size(); ++i) {
      const auto measured = static_cast<double>(sweep.runs[i].time().value().median);
      const auto predicted = static_cast<double>(simulate(experiment.plan(i), profile).length());
      const bool pageable = experiment.runs[i].cost.pageable_bytes > 0;
      const double error = errors.at(pageable ? 1 : 0).emplace_back(std::abs(predicted / measured - 1));
      if (error > 0.15) fmt::print("  {:+.0f}% {}\n", 100 * (predicted / measured - 1), sweep.runs[i].name);
      dots +=
          fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"2.5\" {}/>\n", pixels(measured),
                      -pixels(predicted), pageable ? R"(fill="none" stroke="#B36B00")" : R"(fill="#0072B2")");
    }
  }
  print_errors("Pinned", errors[0]);
  print_errors("Pageable", errors[1]);
  replace_file(picture, text_filler(chart(dots, device)));
}

Advice advice_of(const char* file) {
  Session session = open_results({file});
  return advise_all(session, {{"work"}}).begin()->second;
}

void twins(std::span<char*> files) {
  std::vector<double> errors;
  std::vector<double> replay_errors;
  for (std::size_t i = 0; i + 1 < files.size(); i += 2) {
    const Advice slow = advice_of(files[i]);
    const Advice twin = advice_of(files[i + 1]);
    const Finding first =
        slow.findings.empty() ? Finding{.rule = "none", .predicted = slow.unchanged} : slow.findings.front();
    const double error = ratio(first.predicted.time, twin.unchanged.time) - 1;
    fmt::print(
        "{:34} {:19} {:7.1f} ms, predicted {:5.1f}, twin {:5.1f}: {:+3.0f}%; untraced {:.1f} and {:.1f}\n",
        std::filesystem::path(files[i]).filename().string(), first.rule,
        ratio(slow.unchanged.time, millisecond), ratio(first.predicted.time, millisecond),
        ratio(twin.unchanged.time, millisecond), 100 * error,
        ratio(slow.unchanged.untraced.value_or(slow.unchanged.time), millisecond),
        ratio(first.predicted.untraced.value_or(first.predicted.time), millisecond));
    errors.push_back(std::abs(error));
    replay_errors.insert(replay_errors.end(), {std::abs(slow.replay_error), std::abs(twin.replay_error)});
  }
  print_errors("Against the twins", errors);
  print_errors("Replayed unchanged", replay_errors);
}

}  // namespace
}  // namespace copyscope

int main(int argc, char** argv) try {
  const std::span words(argv, argc);
  if (argc < 4) return 2;
  words[1] == std::string_view("twins") ? copyscope::twins(words.subspan(2))
                                        : copyscope::accuracy(words[2], words.subspan(3));
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
