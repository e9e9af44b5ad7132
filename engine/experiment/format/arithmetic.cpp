#include "engine/experiment/format/arithmetic.h"

#include <algorithm>
#include <cmath>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "engine/experiment/format/schema.h"
#include "profiling/base/error.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

bool is_in_a_name(unsigned char byte) {
  return std::isalnum(byte) != 0 || byte == '_' || byte >= 0x80;
}

/// Where a name lies in a text that starts with its "$", and how long all of it is.
struct Reference {
  std::string_view name;
  std::size_t length = 0;
};

Reference reference_at(std::string_view text, const std::function<bool(std::string_view)>& is_known) {
  if (const std::size_t close = text.find('}'); text.starts_with("${") && close != std::string_view::npos)
    return {text.substr(2, close - 2), close + 1};
  std::size_t end = 1;
  while (end < text.size() && (is_in_a_name(text[end]) || text[end] == '-') &&
         !text.substr(end).starts_with("×"))
    ++end;
  // A hyphen is a minus unless a parameter's name has it.
  std::string_view name = text.substr(1, end - 1);
  while (!is_known(name) && name.find('-') != std::string_view::npos) name = name.substr(0, name.rfind('-'));
  return {name, name.size() + 1};
}

/// A number with its unit, as the powers of bytes and of nanoseconds in it.
struct Amount {
  long double number = 0;
  int bytes = 0;
  int time = 0;

  bool is_plain() const { return bytes == 0 && time == 0; }
};

/// Undoes rounding errors, so that 1 / 3 * 3 is not rounded down to 0.
long double nearly_whole(long double number) {
  constexpr long double tolerance = 1e-15L;
  return std::abs(number - std::round(number)) <= tolerance * std::abs(number) ? std::round(number) : number;
}

class FormulaReader {
 public:
  FormulaReader(std::string_view text, const Point& parameters) : rest_(text), parameters_(parameters) {}

  std::string read() {
    std::string result;
    for (;;) {
      result += item();
      if (trim(rest_).empty()) return result;
      if (take(",")) {
        result += ", ";
      } else if (take("x") || take("X") || take("×")) {
        result += 'x';
      } else {
        throw bad_input(
            fmt::format("{} was not expected. Use +, -, *, / and brackets.", in_quotes(trim(rest_))));
      }
    }
  }

 private:
  bool take(std::string_view sign) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(sign.size());
    return true;
  }

  std::string item() {
    const Amount amount = sum();
    const long double whole = std::floor(nearly_whole(amount.number));
    if (whole < 0) throw bad_input("It comes to less than 0.");
    constexpr long double largest = 9e15;  // A double holds every whole number up to here.
    if (!std::isfinite(whole) || whole > largest) throw bad_input("It is beyond every limit.");
    if (amount.bytes < 0 || amount.time < 0 || amount.bytes + amount.time > 1)
      throw bad_input(
          "It comes to neither a count, a size nor a time. Sizes and times can be multiplied only by "
          "counts.");
    const Dimension dimension = amount.bytes == 1 ? Dimension::Size : Dimension::Count;
    return format_exact(
        {amount.time == 1 ? Dimension::Duration : dimension, static_cast<std::int64_t>(whole)});
  }

  /// A bare number beside a size is bytes, as it is everywhere.
  static void give_one_unit(Amount& a, Amount& b) {
    if (a.is_plain() && b.time == 0) a.bytes = b.bytes;
    if (b.is_plain() && a.time == 0) b.bytes = a.bytes;
    if (a.bytes != b.bytes || a.time != b.time)
      throw bad_input("A time can be added to, or held against, only another time.");
  }

  Amount sum() {
    Amount all = product();
    for (bool adds = false; (adds = take("+")) || take("-");) {
      Amount next = product();
      give_one_unit(all, next);
      all.number += adds ? next.number : -next.number;
    }
    return all;
  }

  Amount product() {
    Amount all = factor();
    for (bool multiplies = false; (multiplies = take("*")) || take("/");) {
      const Amount next = factor();
      if (!multiplies && next.number == 0) throw bad_input("It divides by 0.");
      const int sign = multiplies ? 1 : -1;
      all = {multiplies ? all.number * next.number : all.number / next.number, all.bytes + sign * next.bytes,
             all.time + sign * next.time};
    }
    return all;
  }

  Amount closed(Amount amount) {
    if (!take(")"))
      throw bad_input("A bracket is not closed. In YAML's braces, a formula with a comma needs quotes.");
    return amount;
  }

  bool take_function(std::string_view name) {
    rest_ = trim(rest_);
    const std::size_t bracket = rest_.find('(');
    if (bracket == std::string_view::npos || !same_name(trim(rest_.substr(0, bracket)), name)) return false;
    rest_.remove_prefix(bracket + 1);
    return true;
  }

  Amount rounded(bool up) {
    Amount amount = closed(sum());
    amount.number = up ? std::ceil(nearly_whole(amount.number)) : std::floor(nearly_whole(amount.number));
    return amount;
  }

  Amount extreme(bool largest) {
    Amount best = sum();
    while (take(",")) {
      Amount next = sum();
      give_one_unit(best, next);
      best.number = largest ? std::max(best.number, next.number) : std::min(best.number, next.number);
    }
    return closed(best);
  }

  Amount factor() {
    if (take("(")) return closed(sum());
    if (take_function("ceil")) return rounded(true);
    if (take_function("floor")) return rounded(false);
    if (take_function("max")) return extreme(true);
    if (take_function("min")) return extreme(false);
    if (const std::optional<Amount> amount = function_of_list()) return *amount;
    return rest_.starts_with('$') ? parameter() : literal();
  }

  std::optional<Amount> function_of_list() {
    if (take_function("count")) return closed({static_cast<long double>(list().size())});
    if (take_function("item")) {
      const std::vector<Amount> items = list();
      const long double number = take(",") ? sum().number : 0;
      if (number < 1) throw bad_input("item needs a list and a position from 1, as in item($box, 2).");
      // A box has the length 1 in the dimensions that it leaves out.
      return closed(number > static_cast<long double>(items.size())
                        ? Amount{1}
                        : items[static_cast<std::size_t>(number) - 1]);
    }
    const bool adds = take_function("sum");
    if (!adds && !take_function("product")) return std::nullopt;
    Amount all{adds ? 0.0L : 1.0L};
    for (Amount item : list()) {
      if (adds) give_one_unit(all, item);
      all = adds ? Amount{all.number + item.number, all.bytes, all.time}
                 : Amount{all.number * item.number, all.bytes + item.bytes, all.time + item.time};
    }
    return closed(all);
  }

  std::vector<Amount> list() {
    rest_ = trim(rest_);
    if (!rest_.starts_with('$')) throw bad_input("sum, product, count and item need a parameter, as $box.");
    std::vector<Amount> items;
    for (const std::string& item : items_of(take_setting().exact_text()))
      items.push_back(amount_of(parse_quantity(item)));
    return items;
  }

  static Amount amount_of(Quantity quantity) {
    return {static_cast<long double>(quantity.amount), quantity.dimension == Dimension::Size ? 1 : 0,
            quantity.dimension == Dimension::Duration ? 1 : 0};
  }

  const Setting& take_setting() {
    const auto find = [&](std::string_view name) {
      return std::ranges::find_if(parameters_,
                                  [&](const Setting& each) { return same_name(each.name, name); });
    };
    const Reference reference =
        reference_at(rest_, [&](std::string_view name) { return find(name) != parameters_.end(); });
    rest_.remove_prefix(reference.length);
    const auto setting = find(reference.name);
    if (setting == parameters_.end())
      throw bad_input(fmt::format("There is no parameter {} above this. {}", in_quotes(reference.name),
                                  suggestion(reference.name, names_of(parameters_))));
    return *setting;
  }

  Amount parameter() {
    const Setting& setting = take_setting();
    if (!setting.quantity)
      throw bad_input(
          fmt::format("${} is {}, which is not a number.", setting.name, in_quotes(setting.word)));
    return amount_of(*setting.quantity);
  }

  Amount literal() {
    // No unit has an x in it, so an x always separates the dimensions of a box.
    const std::string_view text =
        trim(rest_.substr(0, std::min(rest_.find_first_of("+-*/(),$xX"), rest_.find("×"))));
    if (!looks_numeric(text)) {
      throw bad_input(trim(rest_).empty()
                          ? "It ends where a number or a parameter should follow."
                          : fmt::format("{} is not a number. A parameter needs a $ before its name.",
                                        in_quotes(trim(rest_))));
    }
    rest_.remove_prefix(text.size());
    if (text.find_first_not_of("0123456789._eE") != std::string_view::npos)
      return amount_of(parse_quantity(text));
    return {parse_number(text)};
  }

  std::string_view rest_;
  const Point& parameters_;
};

}  // namespace

std::vector<std::string> items_of(std::string_view list) {
  const std::string text = boost::replace_all_copy(std::string(list), "×", "x");
  std::vector<std::string> items(1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_in_exponent = i > 0 && (text[i - 1] == 'e' || text[i - 1] == 'E');
    const bool separates =
        text[i] == 'x' || text[i] == 'X' || text[i] == ',' || (text[i] == '+' && !is_in_exponent);
    if (separates) {
      items.emplace_back();
    } else {
      items.back() += text[i];
    }
  }
  for (std::string& item : items) item = std::string(trim(item));
  return items;
}

bool is_formula(std::string_view text, const Point& parameters) {
  if (text.find('$') == std::string_view::npos)
    return text.find_first_of("0123456789") == text.find_first_not_of("( ") &&
           text.find_first_of("*/") != std::string_view::npos;
  const auto is_known = [&](std::string_view name) {
    return std::ranges::any_of(parameters, [&](const Setting& each) { return same_name(each.name, name); });
  };
  return !text.starts_with('$') || reference_at(text, is_known).length < text.size();
}

std::string work_out(std::string_view formula, const Point& parameters) {
  return FormulaReader(formula, parameters).read();
}

void change_names(std::string& text, const std::function<bool(std::string_view)>& is_known,
                  const std::function<std::string(std::string_view)>& change) {
  for (std::size_t at = text.find('$'); at != std::string::npos; at = text.find('$', at + 1)) {
    const std::string_view name = reference_at(std::string_view(text).substr(at), is_known).name;
    text.replace(name.data() - text.data(), name.size(), change(name));
  }
}

}  // namespace copyscope
