#include "engine/experiment/format/comments.h"

#include <algorithm>
#include <set>
#include <span>
#include <sstream>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <yaml-cpp/yaml.h>

#include "engine/experiment/format/limits.h"
#include "engine/experiment/format/schema.h"
#include "engine/experiment/format/yaml_scalars.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// A character for private use, which is followed by a number.
constexpr std::string_view hash_mark = "\uE000";

struct FoundComment {
  int line = 0;
  bool is_alone = false;  ///< Nothing else is on its line.
  std::string text;
};

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  boost::split(lines, text, boost::is_any_of("\n"));
  return lines;
}

/// Only the parser knows whether a '#' starts a comment or is part of some text. So each one gets a numbered
/// mark, and those whose marks the parser drops are comments.
std::vector<FoundComment> find_comments(const std::string& yaml) {
  std::string marked;
  std::size_t hashes = 0;
  for (const char letter : yaml) {
    marked += letter;
    if (letter == '#') marked.append(hash_mark).append(std::to_string(hashes++)).append("_");
  }
  if (hashes == 0) return {};
  std::set<std::size_t> in_values;  // The marks that are part of a key or a value.
  ScalarVisitor finder([&](const std::string& value) {
    for (std::size_t at = value.find(hash_mark); at != std::string::npos; at = value.find(hash_mark, at + 1))
      in_values.insert(std::strtoull(value.c_str() + at + hash_mark.size(), nullptr, 10));
  });
  std::istringstream stream(marked);
  try {
    YAML::Parser(stream).HandleNextDocument(finder);
  } catch (const YAML::Exception&) {
    return {};  // A '#' in a tag or a directive cannot take a mark.
  }
  std::vector<FoundComment> comments;
  int number = 0;
  hashes = 0;
  for (const std::string& line : lines_of(yaml)) {
    ++number;
    bool found = false;
    for (std::size_t at = line.find('#'); at != std::string::npos; at = line.find('#', at + 1)) {
      if (in_values.contains(hashes++) || std::exchange(found, true)) continue;
      const std::string text =
          printable(boost::locale::conv::utf_to_utf<char>(std::string(trim(line.substr(at)))));
      const std::string_view before = trim(std::string_view(line).substr(0, at));
      comments.push_back({number, before.empty() || before == "\xEF\xBB\xBF", std::string(trim(text))});
    }
  }
  return comments;
}

struct Commented {
  int line = 0;
  Comments* comments = nullptr;
  std::size_t depth = 1;  ///< A section has 0.
  bool holds_parts = false;
};

std::size_t indent_of(const std::string& line) {
  return line.find_first_not_of(' ');
}

/// Its parameters, buffers and steps, in the order in which they are written.
std::vector<Commented> commented_parts(Experiment& experiment) {
  std::vector<Commented> parts;
  parts.reserve(experiment.parameters.size() + experiment.buffers.size());
  for (Parameter& each : experiment.parameters) parts.push_back({each.line.number, &each.comments});
  for (Buffer& each : experiment.buffers) parts.push_back({each.line.number, &each.comments});
  each_step(experiment.steps, [&](Step& step, std::size_t depth) {
    parts.push_back({step.line.number, &step.comments, depth + 1, spec_of(step.kind).is_block});
  });
  return parts;
}

std::string interleaved(const std::string& yaml, Experiment experiment, bool indents) {
  const std::vector<Commented> parts = commented_parts(experiment);
  std::size_t next_part = 0;
  std::string section;
  std::string text;
  const auto add_lines = [&](const std::vector<std::string>& comments, std::size_t indent) {
    for (const std::string& comment : comments)
      text.append(indents ? indent : 0, ' ').append(comment) += '\n';
  };
  // The comments that end each section or block that is still open, with the indent of its first line.
  std::vector<std::pair<std::size_t, std::vector<std::string>>> endings;
  const auto close_blocks = [&](std::size_t indent) {
    for (; !endings.empty() && endings.back().first >= indent; endings.pop_back()) {
      // A block's steps are indented twice, as they come under its key "steps".
      const auto& [own_indent, comments] = endings.back();
      add_lines(comments, own_indent + (own_indent == 0 ? 2 : 4));
    }
  };
  for (const std::string& line : lines_of(yaml)) {
    const std::size_t indent = indent_of(line);
    if (indent == std::string::npos) continue;
    close_blocks(indent);
    Comments own;
    if (indent == 0) {
      section = line.substr(0, line.find(':'));
      if (auto entry = experiment.comments.extract(section)) own = std::move(entry.mapped());
    } else if (next_part < parts.size() && (section == "parameters" || section == "buffers" ||
                                            (section == "steps" && line[indent] == '-'))) {
      own = *parts[next_part++].comments;
    }
    add_lines(own.above, indent);
    text.append(line).append(own.beside.empty() ? "" : "  ").append(own.beside) += '\n';
    endings.emplace_back(indent, std::move(own.at_end));
  }
  close_blocks(0);
  // What is left is of the end of the file, or of a section that has since been emptied.
  for (const auto& [key, left] : experiment.comments) {
    add_lines(left.above, 0);
    if (!left.beside.empty()) text.append(left.beside) += '\n';
    add_lines(left.at_end, 0);
  }
  return text;
}

/// The innermost block or section that ends between `before` and a part of the depth `next_depth`, and that a
/// comment at `indent` lies within. Null if there is none.
Comments* block_ended_at(std::span<const Commented> before, std::size_t next_depth, std::size_t indent,
                         const std::vector<std::string>& lines) {
  std::size_t inner_depth = SIZE_MAX;
  for (auto each = before.rbegin(); each != before.rend() && inner_depth > next_depth; ++each) {
    const Commented& part = *each;
    if (part.depth < next_depth) break;
    if (part.depth >= inner_depth) continue;
    inner_depth = part.depth;
    const bool has_line = part.line > 0 && part.line <= std::ssize(lines);
    if (part.holds_parts && has_line && indent_of(lines[part.line - 1]) < indent) return part.comments;
  }
  return nullptr;
}

}  // namespace

void take_comments(const std::string& yaml, const std::map<std::string, Line>& sections,
                   Experiment& experiment) {
  std::vector<Commented> parts;
  parts.reserve(sections.size());
  for (const auto& [key, line] : sections) {
    // An empty section is not written, so it cannot keep a comment.
    const bool holds_parts = (key == "parameters" && !experiment.parameters.empty()) ||
                             (key == "buffers" && !experiment.buffers.empty()) ||
                             (key == "steps" && !experiment.steps.empty());
    parts.push_back({line.number, &experiment.comments[key], 0, holds_parts});
  }
  std::ranges::copy(commented_parts(experiment), std::back_inserter(parts));
  std::ranges::stable_sort(parts, {}, &Commented::line);
  const std::vector<std::string> lines = lines_of(yaml);
  for (FoundComment& comment : find_comments(yaml)) {
    const auto below = std::ranges::upper_bound(parts, comment.line, {}, &Commented::line);
    if (comment.is_alone || below == parts.begin()) {
      const bool is_last = below == parts.end();
      std::vector<std::string>& above = (is_last ? experiment.comments[""] : *below->comments).above;
      Comments* ended = block_ended_at({parts.begin(), below}, is_last ? 0 : below->depth,
                                       indent_of(lines[comment.line - 1]), lines);
      // Once one comment is about the next part, those after it are too.
      (ended != nullptr && above.empty() ? ended->at_end : above).push_back(std::move(comment.text));
      continue;
    }
    // Of several parts on one line, it is about the outermost.
    std::string& beside =
        std::ranges::lower_bound(parts, std::prev(below)->line, {}, &Commented::line)->comments->beside;
    beside.append(beside.empty() ? "" : " ").append(comment.text);
  }
  std::erase_if(experiment.comments, [](const auto& each) { return each.second == Comments(); });
}

std::string with_comments(const std::string& yaml, Experiment experiment) {
  std::string text = interleaved(yaml, experiment, true);
  return std::ssize(text) <= limits::file_size ? text : interleaved(yaml, std::move(experiment), false);
}

Experiment without_words(Experiment experiment) {
  for (const Commented& part : commented_parts(experiment)) *part.comments = {};
  experiment.description = experiment.explanation = "";
  experiment.comments.clear();
  return experiment;
}

bool has_same_work(const Experiment& a, const Experiment& b) {
  const Experiment plain_a = without_words(a);
  const Experiment plain_b = without_words(b);
  return plain_a.steps == plain_b.steps && plain_a.buffers == plain_b.buffers;
}

}  // namespace copyscope
