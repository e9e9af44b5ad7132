#include "profiling/base/text.h"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

#include "profiling/base/units.h"

namespace copyscope {
namespace {

constexpr std::size_t longest_quote = 60;

char lower_letter(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

/// The later bytes of a character start with the bits 10.
bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

/// Insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      const std::size_t replace = cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, replace});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string lower(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), lower_letter);
  return result;
}

std::string capitalized(std::string text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] = static_cast<char>(text[0] - 'a' + 'A');
  return text;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

bool same_name(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, lower_letter, lower_letter);
}

bool same_word(std::string_view a, std::string_view b) {
  const auto plain = [](char letter) { return letter == '_' || letter == ' ' ? '-' : lower_letter(letter); };
  return std::ranges::equal(a, b, {}, plain, plain);
}

std::size_t character_count(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, continues_character));
}

std::string shortened(std::string_view text, std::size_t longest) {
  if (character_count(text) <= longest) return std::string(text);
  std::size_t cut = 0;
  for (std::size_t started = 0; cut < text.size(); ++cut) {
    if (!continues_character(text[cut]) && ++started >= longest) break;
  }
  return std::string(text.substr(0, cut)) + "…";
}

std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(
      result, [](unsigned char byte) { return (byte < ' ' && byte != '\n') || byte == 0x7F; }, ' ');
  // Terminals also obey the controls U+0080 to U+009F, which are C2 80 to C2 9F in UTF-8.
  for (std::size_t at = result.find('\xC2'); at != std::string::npos; at = result.find('\xC2', at + 1)) {
    if ((static_cast<unsigned char>(result[at + 1]) & 0xE0U) == 0x80U) result[at] = result[at + 1] = ' ';
  }
  return result;
}

std::string without_folders(std::string_view text) {
  constexpr std::string_view around_paths = " \t\n'\"(=:";
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '/' && (at == 0 || around_paths.find(text[at - 1]) != std::string_view::npos)) {
      at = text.rfind('/', text.find_first_of(around_paths, at));
    } else {
      result += text[at];
    }
  }
  return result;
}

std::string in_quotes(std::string_view text) {
  if (text.size() <= longest_quote) return fmt::format("'{}'", text);
  std::size_t cut = longest_quote;
  while (cut > 0 && continues_character(text[cut])) --cut;
  return fmt::format("'{}…'", text.substr(0, cut));
}

std::string wrapped(std::string_view text, std::size_t width) {
  std::string lines;
  while (!text.empty()) {
    std::size_t end = std::min(text.size(), text.find('\n'));
    if (end > width && !text.starts_with("  ")) {
      const std::size_t space = text.rfind(' ', width);
      // A word that is wider than a line gets a line of its own.
      end = std::min(end, space != std::string_view::npos ? space : text.find(' '));
    }
    lines.append(text.substr(0, end)) += '\n';
    text.remove_prefix(std::min(text.size(), end + 1));
  }
  return lines;
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char byte) {
    return std::isalnum(byte) != 0 ||
           std::string_view("._-/").find(static_cast<char>(byte)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char byte : text) word += byte == '\'' ? std::string("'\\''") : std::string(1, byte);
  return word + '\'';
}

std::string join_words(const std::vector<std::string>& words, std::string_view last) {
  std::string result;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i > 0) result += i + 1 == words.size() ? fmt::format(" {} ", last) : ", ";
    result += words[i];
  }
  return result;
}

std::string counted(std::int64_t count, std::string_view one, std::string_view many) {
  if (count == 1) return fmt::format("1 {}", one);
  return many.empty() ? fmt::format("{} {}s", format_count(count), one)
                      : fmt::format("{} {}", format_count(count), many);
}

std::string suggestion(std::string_view wrong, const std::vector<std::string>& known) {
  if (known.empty()) return "None is defined.";
  const std::string typed = lower(wrong.substr(0, longest_quote));
  const std::string* nearest = nullptr;
  // A name is near if at most a third of the typed letters are wrong, or if one of the two starts the other.
  constexpr std::size_t shortest_abbreviation = 3;
  std::size_t least = std::max<std::size_t>(1, (typed.size() + 1) / 3) + 1;
  for (const std::string& name : known) {
    const std::string candidate = lower(std::string_view(name).substr(0, longest_quote));
    const bool abbreviates = std::min(typed.size(), candidate.size()) >= shortest_abbreviation &&
                             (candidate.starts_with(typed) || typed.starts_with(candidate));
    const std::size_t distance = abbreviates ? 1 : edit_distance(typed, candidate);
    if (distance < least) {
      least = distance;
      nearest = &name;
    }
  }
  return nearest != nullptr ? fmt::format("Did you mean {}?", in_quotes(*nearest))
                            : fmt::format("Use {}.", join_words(known));
}

}  // namespace copyscope
