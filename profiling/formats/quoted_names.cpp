#include "profiling/formats/quoted_names.h"

#include <cstring>
#include <string_view>
#include <vector>

namespace copyscope {
namespace {

// PyTorch writes these on one line, around each name.
constexpr std::string_view before_name = R"("name": ")";
constexpr std::string_view after_name = R"(", "pid": )";
constexpr std::size_t nowhere = std::string_view::npos;

std::size_t next_unescaped_quote(std::string_view text, std::size_t from) {
  for (std::size_t at = text.find('"', from); at != nowhere; at = text.find('"', at + 1)) {
    if ((at - 1 - text.find_last_not_of('\\', at - 1)) % 2 == 0) return at;
  }
  return nowhere;
}

/// Whether what follows a string is what JSON allows after a value: the end of its object, or another key.
bool follows_a_value(std::string_view rest) {
  const auto take = [&](char wanted) {
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(" \t\r\n")));
    const bool found = rest.starts_with(wanted);
    if (found) rest.remove_prefix(1);
    return found;
  };
  if (take('}')) return take(',') || take('}') || take(']') || rest.empty();
  if (!take(',') || !take('"')) return rest.empty();
  rest.remove_prefix(std::min(rest.size(), rest.find('"')));
  return take('"') && take(':');
}

}  // namespace

void escape_quotes_in_names(std::string& lines) {
  const std::string_view text = lines;
  std::vector<std::size_t> inner_quotes;
  for (std::size_t at = 0; at != nowhere;) {
    // memmem is several times as fast as find where the first byte is as common as a quote is.
    const void* found = memmem(text.data() + at, text.size() - at, before_name.data(), before_name.size());
    if (found == nullptr) break;
    at = next_unescaped_quote(text, static_cast<const char*>(found) - text.data() + before_name.size());
    if (at == nowhere || text.substr(at).starts_with(after_name) || follows_a_value(text.substr(at + 1)))
      continue;

    const std::size_t end = text.substr(0, text.find('\n', at)).find(after_name, at);
    for (; end != nowhere && at < end; at = next_unescaped_quote(text, at + 1)) inner_quotes.push_back(at);
  }
  if (inner_quotes.empty()) return;

  std::string escaped;
  std::size_t copied = 0;
  for (const std::size_t quote : inner_quotes) {
    escaped.append(text.substr(copied, quote - copied)) += '\\';
    copied = quote;
  }
  lines = escaped.append(text.substr(copied));
}

}  // namespace copyscope
