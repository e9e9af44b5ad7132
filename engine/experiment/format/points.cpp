#include "engine/experiment/format/points.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/ranges.h>

#include "engine/experiment/format/arithmetic.h"
#include "engine/experiment/format/limits.h"
#include "engine/experiment/format/schema.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

Error too_many_runs() {
  return bad_input(
      fmt::format("The sweep has more than the limit of {} runs. Use fewer values, or a larger factor.",
                  format_count(limits::runs)));
}

/// The name in "$name" or "${name}"; nothing for other text.
std::optional<std::string_view> referenced_name(std::string_view text) {
  if (!text.starts_with('$')) return std::nullopt;
  return text.starts_with("${") && text.ends_with('}') ? text.substr(2, text.size() - 3) : text.substr(1);
}

/// The values of one parameter, given those of the parameters above it.
class ValueLister {
 public:
  ValueLister(const Parameter& parameter, const Point& above) : parameter_(parameter), above_(above) {}

  std::vector<Setting> list() const {
    std::vector<Setting> settings = parameter_.range ? range_values(*parameter_.range) : listed_values();
    if (settings.empty()) throw bad_input("It has no value.");
    // In [512, 1 KiB] the bare number is a size too.
    if (std::ranges::any_of(settings, [](const Setting& each) {
          return each.quantity && each.quantity->dimension == Dimension::Size;
        })) {
      for (Setting& each : settings) {
        if (each.quantity && each.quantity->dimension == Dimension::Count)
          each.quantity->dimension = Dimension::Size;
      }
    }
    std::set<std::string> seen;
    // Two formulas may give the same value at some points. That is no mistake, and the value is run once.
    const bool has_formulas = std::ranges::any_of(
        parameter_.values, [this](const std::string& value) { return is_formula(value, above_); });
    std::erase_if(settings, [&](const Setting& each) {
      const bool is_new = seen.insert(lower(each.exact_text())).second;
      if (!is_new && !has_formulas)
        throw bad_input(fmt::format("It lists {} twice.", in_quotes(each.exact_text())));
      return !is_new;
    });
    return settings;
  }

 private:
  std::string resolved(const std::string& text) const {
    if (is_formula(text, above_)) return work_out(text, above_);
    const auto name = referenced_name(text);
    if (!name) return text;
    const auto found =
        std::ranges::find_if(above_, [&](const Setting& each) { return same_name(each.name, *name); });
    if (found == above_.end())
      throw bad_input(fmt::format("{} is not a parameter above this one.", in_quotes(text)));
    return found->exact_text();
  }

  std::vector<Setting> listed_values() const {
    std::vector<Setting> settings;
    for (const std::string& value : parameter_.values) {
      const std::string text = resolved(value);
      // Some words start with a digit: the method 2d, the box 90x90, the scale 4x, the sizes 2 MB + 4 MB.
      const bool is_word = !looks_numeric(text) || same_name(text, "2d") || same_name(text, "3d") ||
                           (!text.starts_with('+') && items_of(text).size() > 1 &&
                            (is_formula(value, above_) || text.find(',') == std::string::npos));
      settings.push_back(is_word ? Setting{.name = parameter_.name, .word = text}
                                 : Setting{parameter_.name, parse_quantity(text)});
    }
    return settings;
  }

  std::vector<Setting> range_values(const Range& range) const {
    if (range.from.empty() || range.to.empty() || range.factor.empty() == range.step.empty()) {
      throw bad_input("A range needs 'from', 'to', and either 'factor' or 'step'.");
    }
    const Dimension dimension = std::max(parse_quantity(resolved(range.from)).dimension,
                                         parse_quantity(resolved(range.to)).dimension);
    const auto from = static_cast<double>(parse_as(dimension, resolved(range.from)));
    const auto to = static_cast<double>(parse_as(dimension, resolved(range.to)));
    const double factor = range.factor.empty() ? 1 : parse_number(resolved(range.factor));
    const auto step = static_cast<double>(range.step.empty() ? 0 : parse_as(dimension, resolved(range.step)));
    if (to < from)
      throw bad_input(fmt::format("The range ends at {}, below its start, {}.", resolved(range.to),
                                  resolved(range.from)));
    if (factor <= 1 && step == 0)
      throw bad_input("The range never ends: its factor must be above 1, or its step above 0.");
    if (from == 0 && step == 0) throw bad_input("A range with a factor cannot start at 0.");

    std::vector<Setting> settings;
    std::size_t count = 0;
    for (double value = from; std::round(value) <= to; value = value * factor + step) {
      if (++count > limits::runs) throw too_many_runs();
      const Quantity quantity{dimension, std::llround(value)};
      if (settings.empty() || settings.back().quantity != quantity)
        settings.push_back({parameter_.name, quantity});
    }
    return settings;
  }

  const Parameter& parameter_;
  const Point& above_;
};

std::vector<Point> extend_points(const std::vector<Point>& points, const Parameter& parameter) {
  std::vector<Point> extended;
  bool swept = false;
  for (const Point& point : points) {
    const std::vector<Setting> settings = ValueLister(parameter, point).list();
    swept = swept || settings.size() > 1;
    if (extended.size() + settings.size() > limits::runs) throw too_many_runs();
    for (const Setting& setting : settings) extended.emplace_back(point).push_back(setting);
  }
  for (Point& point : extended) point.back().swept = swept;
  return extended;
}

std::vector<Point> parameter_points(const std::vector<Parameter>& parameters,
                                    std::vector<Problem>& problems) {
  std::vector<Point> points{{}};
  for (int i = 0; i < std::ssize(parameters); ++i) {
    const Parameter& parameter = parameters[i];
    try {
      points = extend_points(points, parameter);
    } catch (const Error& error) {
      problems.push_back({{Spot::Part::Parameter, {i}, "", parameter.line},
                          fmt::format("Parameter {}: {}", in_quotes(parameter.name), error.what())});
      return {};
    }
  }
  return points;
}

std::string name_of_point(const Point& point, std::string (Setting::*text)() const) {
  std::vector<std::string> parts;
  for (const Setting& setting : point) {
    if (setting.swept)
      parts.push_back(setting.name == variant_parameter ? setting.word
                                                        : setting.name + ' ' + (setting.*text)());
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

std::string Setting::text() const {
  return quantity && quantity->dimension == Dimension::Size ? format_size(quantity->amount) : exact_text();
}

std::string Setting::label() const {
  if (word == "true") return name;
  if (word == "false") return "not " + name;
  if (!quantity) return word;
  if (quantity->dimension != Dimension::Count) return text();
  if (!name.ends_with('s')) return fmt::format("{} {}", name, quantity->amount);
  return counted(quantity->amount,
                 std::string_view(name).substr(0, name.size() - (name.ends_with("ies") ? 0 : 1)), name);
}

std::optional<std::size_t> referenced_setting(const Point& point, std::string_view text) {
  const auto name = referenced_name(text);
  if (!name) return std::nullopt;
  for (std::size_t i = 0; i < point.size(); ++i) {
    if (same_name(point[i].name, *name)) return i;
  }
  throw bad_input(
      fmt::format("There is no parameter {}. {}", in_quotes(*name), suggestion(*name, names_of(point))));
}

std::string variant_of(const Point& point) {
  const auto found = std::ranges::find(point, variant_parameter, &Setting::name);
  return found == point.end() ? "" : found->word;
}

std::vector<Point> sweep_points(const Experiment& experiment, std::vector<Problem>& problems) {
  std::vector<Point> points = parameter_points(experiment.parameters, problems);
  std::vector<Point> with_variants;
  std::set<std::string> seen;
  for (int i = 0; i < std::ssize(experiment.steps); ++i) {
    const Step& step = experiment.steps[i];
    if (step.kind != StepKind::Variant) continue;
    const Setting variant{
        .name = std::string(variant_parameter), .word = step.fields.text("name"), .swept = true};
    const bool name_taken = std::ranges::any_of(
        experiment.parameters, [](const Parameter& each) { return same_name(each.name, variant_parameter); });
    std::string mistake;
    if (!seen.insert(lower(variant.word)).second) {
      mistake = "Two variants have this name.";
    } else if (variant.word.starts_with('$')) {
      mistake = "A variant's name is plain text. To sweep a parameter, no variant is needed.";
    } else if (name_taken) {
      mistake = "With variants, no parameter can be called 'variant'.";
    } else if (with_variants.size() + points.size() > limits::runs) {
      mistake = too_many_runs().what();
    }
    if (!mistake.empty()) {
      problems.push_back({{Spot::Part::Step, {i}, "name", step.line}, mistake});
      return {};
    }
    for (Point point : points) {
      point.insert(point.begin(), variant);
      with_variants.push_back(std::move(point));
    }
  }
  return seen.empty() ? points : with_variants;
}

std::string point_name(const Point& point) {
  return name_of_point(point, &Setting::text);
}

std::string exact_point_name(const Point& point) {
  return name_of_point(point, &Setting::exact_text);
}

std::string point_label(const Point& point) {
  const auto has_unit = [](const Setting& each) {
    return each.swept && each.quantity && each.quantity->dimension != Dimension::Count;
  };
  // Two bare sizes could not be told apart.
  const bool needs_names = std::ranges::count_if(point, has_unit) > 1;
  std::vector<std::string> parts;
  for (const Setting& setting : point) {
    if (setting.swept)
      parts.push_back(needs_names && has_unit(setting) ? setting.name + ' ' + setting.text()
                                                       : setting.label());
  }
  return fmt::format("{}", fmt::join(parts, " × "));
}

}  // namespace copyscope
