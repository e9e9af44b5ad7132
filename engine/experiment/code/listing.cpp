#include "engine/experiment/code/listing.h"

#include <algorithm>

#include <fmt/core.h>

namespace copyscope {

void Listing::add(std::string_view text, const StepPath& step) {
  do {
    const std::size_t end = std::min(text.size(), text.find('\n'));
    lines.push_back({std::string(text.substr(0, end)), step});
    text.remove_prefix(std::min(text.size(), end + 1));
  } while (!text.empty());
}

void Listing::add(const Listing& other) {
  lines.insert(lines.end(), other.lines.begin(), other.lines.end());
}

void Listing::add_block(const std::string& opening, const Listing& body, const StepPath& step,
                        std::string_view closing) {
  add(opening, step);
  for (const CodeLine& line : body.lines) add("  " + line.text, line.step);
  add(closing, step);
}

bool Listing::mentions(std::string_view name) const {
  const auto in_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  for (const CodeLine& line : lines) {
    for (std::size_t at = line.text.find(name); at != std::string::npos; at = line.text.find(name, at + 1)) {
      if ((at == 0 || !in_word(line.text[at - 1])) && !in_word(line.text[at + name.size()])) return true;
    }
  }
  return false;
}

std::string Listing::text() const {
  std::string all;
  for (const CodeLine& line : lines) all.append(line.text) += '\n';
  return all;
}

std::string size_literal(Bytes bytes) {
  for (const auto& [unit, name] : {std::pair{gibibyte, "GiB"}, {mebibyte, "MiB"}, {kibibyte, "KiB"}}) {
    if (bytes > 0 && bytes % unit == 0)
      return bytes == unit ? name : fmt::format("{} * {}", bytes / unit, name);
  }
  return std::to_string(bytes);
}

std::string sum_of(std::initializer_list<std::string> terms) {
  std::string sum;
  for (const std::string& term : terms) {
    if (!term.empty() && term != "0") sum.append(sum.empty() ? "" : " + ").append(term);
  }
  return sum.empty() ? "0" : sum;
}

}  // namespace copyscope
