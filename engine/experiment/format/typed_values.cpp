#include "engine/experiment/format/typed_values.h"

#include <algorithm>
#include <cmath>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/ranges.h>

#include "engine/experiment/format/limits.h"
#include "engine/experiment/format/problem.h"
#include "engine/experiment/format/schema.h"
#include "engine/experiment/format/yaml.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

bool is_all_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// The largest factor between two neighbours, as its logarithm.
double largest_jump(const std::vector<double>& numbers) {
  double largest = 0;
  for (std::size_t i = 1; i < numbers.size(); ++i)
    largest = std::max(largest, std::abs(std::log((numbers[i] + 1) / (numbers[i - 1] + 1))));
  return largest;
}

/// Whether some of these numbers, which have only commas between them, could be one number with thousands
/// separators. They could if all of them fit that reading, as in 16,384,32,768, or if it gives a list that
/// is no less even, as in 4096,65,536. A number with a leading zero can be nothing else.
bool could_be_thousands(const std::vector<std::string_view>& groups) {
  std::vector<double> apart;
  std::vector<double> joined;
  bool all_fit = true;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const std::size_t digits = groups[i].size();
    if (i > 0 && digits > 1 && groups[i].starts_with('0')) return true;
    const bool continues_a_number = i > 0 && digits == 3 && groups[i - 1].size() <= 3;
    const bool starts_a_number = digits <= 3 && i + 1 < groups.size() && groups[i + 1].size() == 3;
    all_fit = all_fit && (continues_a_number || starts_a_number);
    apart.push_back(std::strtod(std::string(groups[i]).c_str(), nullptr));
    if (!continues_a_number) joined.push_back(0);
    joined.back() = 1000 * joined.back() + apart.back();
  }
  return joined.size() < apart.size() && (all_fit || largest_jump(joined) <= largest_jump(apart));
}

Range split_range(std::string_view from, std::string_view rest) {
  Range range{.from = std::string(trim(from))};
  // The last mark that a number or a parameter follows: the x in "$max" is not one.
  std::size_t mark = rest.find_last_of("xX*+");
  if (mark != std::string_view::npos) {
    const std::string_view after = trim(rest.substr(mark + 1));
    if (!looks_numeric(after) && !after.starts_with('$')) mark = std::string_view::npos;
  }
  std::string_view to = trim(rest.substr(0, mark));
  if (to.ends_with(',')) to.remove_suffix(1);
  range.to = trim(to);
  if (mark == std::string_view::npos) {
    range.factor = "2";
  } else {
    (rest[mark] == '+' ? range.step : range.factor) = trim(rest.substr(mark + 1));
  }
  return range;
}

Parameter read_yaml_values(std::string_view typed) {
  try {
    return read_experiment(fmt::format("parameters:\n  value: {}", typed), "").parameters.at(0);
  } catch (const ExperimentError& error) {
    throw bad_input(error.problems().front().message);
  }
}

}  // namespace

void require_plain_commas(std::string_view list) {
  std::vector<std::string_view> groups;  // The numbers in a row that have no space after their commas.
  bool ambiguous = false;
  for (std::size_t from = 0; from <= list.size() && !ambiguous;) {
    const std::size_t comma = std::min(list.find(',', from), list.size());
    const std::string_view part = list.substr(from, comma - from);
    from = comma + 1;
    if (groups.empty() || !is_all_digits(part.substr(0, 1))) {
      ambiguous = could_be_thousands(groups);
      groups.clear();
    } else if (!is_all_digits(trim(part))) {
      ambiguous = true;  // "1,5 GiB" is more likely one size than a byte and five gibibytes.
    }
    if (is_all_digits(trim(part))) groups.push_back(trim(part));
  }
  if (!ambiguous && !could_be_thousands(groups)) return;
  throw bad_input(
      fmt::format("{} is ambiguous, as a comma can mark thousands, decimals or a list. Write numbers as "
                  "65536 or 1.5, and a list with a space after each comma.",
                  in_quotes(list)));
}

std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> values;
  for (std::size_t from = 0; from <= text.size();) {
    const std::size_t semicolon = std::min(text.find(';', from), text.size());
    require_plain_commas(text.substr(from, semicolon - from));
    while (from <= semicolon) {
      const std::size_t comma = std::min(text.find(',', from), semicolon);
      const std::string_view part = trim(text.substr(from, comma - from));
      // A comma within a formula's brackets does not end it.
      if (!values.empty() &&
          std::ranges::count(values.back(), '(') > std::ranges::count(values.back(), ')')) {
        values.back().append(", ").append(part);
      } else if (!part.empty()) {
        values.emplace_back(part);
      }
      from = comma + 1;
    }
  }
  return values;
}

void set_typed_values(Parameter& parameter, std::string_view typed) {
  std::string text(trim(typed));
  boost::replace_all(text, "…", "..");
  boost::replace_all(text, "...", "..");
  boost::replace_all(text, " to ", "..");
  boost::replace_all(text, "×", "x");
  Parameter read;
  if (text.starts_with('[') || text.starts_with('{')) {
    read = read_yaml_values(trim(typed));
  } else if (const std::size_t dots = text.find(".."); dots != std::string::npos) {
    read.range = split_range(std::string_view(text).substr(0, dots), std::string_view(text).substr(dots + 2));
  } else {
    read.values = split_list(text);
  }
  const auto too_long = [](const std::string& value) { return value.size() > limits::value_length; };
  if (read.values.size() > limits::runs || std::ranges::any_of(read.values, too_long) ||
      (read.range && too_long(text))) {
    throw bad_input("That is too long for a parameter.");
  }
  parameter.values = std::move(read.values);
  parameter.range = std::move(read.range);
}

std::string typed_values(const Parameter& parameter) {
  if (!parameter.range) return fmt::format("{}", fmt::join(parameter.values, ", "));
  const Range& range = *parameter.range;
  return fmt::format("{} … {}, {}", range.from, range.to,
                     range.step.empty() ? "×" + range.factor : "+" + range.step);
}

void apply_setting(Experiment& experiment, std::string_view setting) {
  const std::size_t equals = setting.find('=');
  if (equals == std::string_view::npos) {
    throw bad_input(
        fmt::format("--set {}: write it as NAME=VALUE, as in --set chunk=4MiB.", in_quotes(setting)));
  }
  const std::string_view name = trim(setting.substr(0, equals));
  const auto parameter = std::ranges::find_if(
      experiment.parameters, [&](const Parameter& each) { return same_name(each.name, name); });
  if (parameter == experiment.parameters.end()) {
    throw bad_input(fmt::format("--set: the experiment has no parameter {}. {}", in_quotes(name),
                                suggestion(name, names_of(experiment.parameters))));
  }
  set_typed_values(*parameter, setting.substr(equals + 1));
  parameter->line = {};
}

}  // namespace copyscope
