// The words of each form of a fix, but for its question. They are split by what the fixes are about.
#pragma once

#include <cmath>

#include "engine/app/report/finding_words.h"
#include "profiling/base/text.h"

namespace copyscope {

/// A finding's figures as text.
class Wording {
 public:
  Wording(const Advice& of_advice, const Finding& of_finding)
      : advice(of_advice),
        finding(of_finding),
        figures(of_finding.figures),
        pytorch(of_advice.machine.program.pytorch) {}

  /// "1,200 calls", or "about 1,200 calls" if pieces of the trace stood for all of it.
  std::string count(double number, std::string_view one, std::string_view many = {}) const {
    if (!advice.is_estimated) return counted(std::llround(number), one, many);
    // An estimate keeps two significant digits.
    const double unit = std::pow(10, std::max(0.0, std::floor(std::log10(number + 1)) - 1));
    return "about " + counted(std::llround(unit * std::round(number / unit)), one, many);
  }
  static std::string size(double bytes) { return format_size(std::llround(bytes)); }
  std::string bytes() const { return size(figures.uploaded + figures.downloaded); }
  /// The names of the calls that took the most time.
  std::string calls(std::size_t most = 1) const {
    std::vector<std::string> names = figures.names;
    names.resize(std::min(most, names.size()));
    return join_words(names, "and");
  }
  bool needs(Need need) const { return finding.needs.contains(need); }

  const Advice& advice;
  const Finding& finding;
  const Figures& figures;
  const bool pytorch;
};

FindingWords words_on_pinning(const Wording& it);
FindingWords words_on_merging(const Wording& it);
FindingWords words_on_strides(const Wording& it);
FindingWords words_on_pages(const Wording& it);
FindingWords words_on_the_link(const Wording& it);

FindingWords words_on_round_trips(const Wording& it);
FindingWords words_on_repeats(const Wording& it);
FindingWords words_on_conversion(const Wording& it);

FindingWords words_on_allocation(const Wording& it);
FindingWords words_on_slow_calls(const Wording& it);
FindingWords words_on_default_stream(const Wording& it);
FindingWords words_on_waits(const Wording& it);
FindingWords words_on_overlap(const Wording& it);
FindingWords words_on_the_host(const Wording& it);
FindingWords words_on_the_straggler(const Wording& it);
FindingWords words_on_communication(const Wording& it);

}  // namespace copyscope
