#include "engine/experiment/format/field_values.h"

#include <algorithm>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "engine/experiment/format/arithmetic.h"
#include "engine/experiment/format/typed_values.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

std::int64_t position_of(const std::vector<std::string>& names, std::string_view text,
                         std::string_view complaint) {
  const auto found =
      std::ranges::find_if(names, [&](const std::string& name) { return same_word(name, text); });
  if (found == names.end())
    throw bad_input(fmt::format("{} {} {}", in_quotes(text), complaint, suggestion(text, names)));
  return found - names.begin();
}

/// YAML has several words for true and for false, and people have several for a method.
std::string plain_choice(const FieldSpec& spec, const std::string& text) {
  const std::string word = lower(text);
  if (spec.name == "method") {
    if (word == "gather" || word == "gathered") return "packed";
    if (word == "rows" || word == "separate") return "direct";
    if (word == "planes") return "2d";
  }
  if (spec.name == "role" && word == "contender") return "ranked";
  if (spec.choices.front() != "false") return text;
  if (word == "yes" || word == "on" || word == "1") return "true";
  if (word == "no" || word == "off" || word == "0") return "false";
  return text;
}

Dimension dimension_of(FieldType type) {
  if (type == FieldType::Size || type == FieldType::Sizes) return Dimension::Size;
  return type == FieldType::Duration ? Dimension::Duration : Dimension::Count;
}

std::int64_t parse_in_range(const FieldSpec& spec, std::string_view text) {
  const Dimension dimension = dimension_of(spec.type);
  const std::int64_t value = parse_as(dimension, text);
  if (value < spec.least)
    throw bad_input(fmt::format("It must be at least {}.", format_exact({dimension, spec.least})));
  if (value > spec.most)
    throw bad_input(
        fmt::format("{} is over the limit of {}.", in_quotes(text), format_exact({dimension, spec.most})));
  return value;
}

std::vector<std::int64_t> parse_list(const FieldSpec& spec, std::string text) {
  const bool sizes = spec.type == FieldType::Sizes;
  if (!sizes) {
    for (const char* mark : {"×", "x", "X", "*"}) boost::replace_all(text, mark, ", ");
  }
  std::vector<std::int64_t> numbers;
  for (const std::string& part : split_list(text)) {
    const bool is_sum =
        sizes && part.find('+', 1) != std::string::npos && part.find_first_of("xX") == std::string::npos;
    for (const std::string& item : is_sum ? items_of(part) : std::vector{part})
      numbers.push_back(parse_in_range(spec, item));
  }
  if (numbers.empty()) throw bad_input("The list is empty.");
  return numbers;
}

}  // namespace

FieldValues::FieldValues(Context context, const Fields& fields, const std::vector<FieldSpec>& specs,
                         Spot spot, std::string owner)
    : context_(context), fields_(fields), spot_(std::move(spot)), owner_(std::move(owner)) {
  for (const FieldSpec& spec : specs) {
    const Field* field = fields.find(spec.name);
    if (field == nullptr) {
      if (spec.required()) reject(spec.name, fmt::format("It is missing. {}", spec.help));
      continue;
    }
    try {
      values_.emplace_back(spec.name, read(spec, field->text));
    } catch (const Error& error) {
      const bool lacks_dollar = std::ranges::any_of(
          context_.written, [&](const Setting& each) { return same_name(each.name, field->text); });
      if (lacks_dollar) {
        reject(spec.name, fmt::format("To use the parameter, write ${}.", field->text));
      } else if (field->text.find('$') != std::string::npos) {
        reject(spec.name, fmt::format("{}: {}", field->text, error.what()));
      } else {
        reject(spec.name, error.what());
      }
    }
  }
}

std::int64_t FieldValues::read(const FieldSpec& spec, const std::string& typed) {
  const bool is_number =
      spec.type != FieldType::Text && spec.type != FieldType::Choice && spec.type != FieldType::Buffer;
  const bool needs_working_out = is_number && is_formula(typed, context_.written);
  const std::optional<std::size_t> setting =
      needs_working_out ? std::nullopt : referenced_setting(context_.written, typed);
  std::string text = setting ? context_.written[*setting].exact_text() : typed;
  if (needs_working_out) text = work_out(typed, context_.written);
  std::int64_t value = 0;
  const Setting meant = interpret(spec, text, value);
  if (setting) {
    context_.used[*setting].quantity = meant.quantity;
    context_.used[*setting].word = meant.word;
  }
  resolved_.set(spec.name, meant.text());
  return value;
}

Setting FieldValues::interpret(const FieldSpec& spec, const std::string& text, std::int64_t& value) {
  if (spec.type == FieldType::Sizes || spec.type == FieldType::Counts) {
    lists_[spec.name] = parse_list(spec, text);
    if (lists_[spec.name].size() == 1)
      return {spec.name, Quantity{dimension_of(spec.type), lists_[spec.name].front()}};
  }
  if (spec.type >= FieldType::Text) return {.name = spec.name, .word = text};
  if (spec.type == FieldType::Choice) {
    value = position_of(spec.choices, plain_choice(spec, text), "is not one of the choices.");
    return {.name = spec.name, .word = spec.choices[value]};
  }
  if (spec.type == FieldType::Buffer) {
    const auto found = std::ranges::find_if(
        context_.buffers, [&](const PlanBuffer& each) { return same_name(each.name, text); });
    value = found != context_.buffers.end()
                ? found - context_.buffers.begin()
                : position_of(names_of(context_.buffers), text, "is not a buffer.");
    return {.name = spec.name, .word = context_.buffers[value].name};
  }
  value = parse_in_range(spec, text);
  return {spec.name, Quantity{dimension_of(spec.type), value}};
}

std::optional<std::int64_t> FieldValues::find(std::string_view name) const {
  for (const auto& [each, value] : values_) {
    if (each == name) return value;
  }
  return std::nullopt;
}

std::vector<std::int64_t> FieldValues::list(std::string_view name) const {
  const auto found = lists_.find(name);
  return found == lists_.end() ? std::vector<std::int64_t>() : found->second;
}

void FieldValues::reject(std::string_view field, const std::string& message) {
  valid_ = false;
  Spot spot = spot_;
  spot.field = field;
  if (const Field* given = fields_.find(field); given != nullptr && given->line.number > 0)
    spot.line = given->line;
  context_.problems.push_back({spot, field.empty() ? fmt::format("{}: {}", owner_, message)
                                                   : fmt::format("{}, '{}': {}", owner_, field, message)});
}

}  // namespace copyscope
