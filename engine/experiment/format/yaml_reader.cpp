#include <algorithm>
#include <cstring>
#include <set>
#include <sstream>

#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <fmt/core.h>
#include <unistd.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include "engine/experiment/format/comments.h"
#include "engine/experiment/format/limits.h"
#include "engine/experiment/format/problem.h"
#include "engine/experiment/format/schema.h"
#include "engine/experiment/format/typed_values.h"
#include "engine/experiment/format/yaml.h"
#include "engine/experiment/format/yaml_scalars.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// A key of a mapping and its value. An empty value has no line of its own, so the key's serves.
struct Entry {
  std::string key;
  YAML::Node value;
  Line line;

  bool is(std::string_view name) const { return same_name(key, name); }
};

/// Where a later document that is not empty starts. yaml-cpp's LoadAll can loop for ever on bad input.
std::optional<Line> second_document(const std::string& yaml) {
  constexpr int most_documents = 100;
  std::istringstream text(yaml);
  YAML::Parser parser(text);
  for (int number = 0; number < most_documents; ++number) {
    bool has_content = false;
    ScalarVisitor finder([&](const std::string& /*value*/) { has_content = true; });
    if (!parser.HandleNextDocument(finder)) break;
    if (number > 0 && has_content) return Line{finder.first_line()};
  }
  return std::nullopt;
}

/// In UTF-8, and with line feeds, so that the parser and the search for comments count the same lines.
std::string plain_text(const std::string& bytes) {
  std::string text = bytes;
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    std::u16string units(bytes.size() / 2, 0);
    std::memcpy(units.data(), bytes.data(), 2 * units.size());
    if (units.front() != u'\uFEFF') swab(bytes.data(), units.data(), static_cast<ssize_t>(2 * units.size()));
    text = boost::locale::conv::utf_to_utf<char>(units.substr(1));
  }
  return text.find('\n') == std::string::npos ? boost::replace_all_copy(text, "\r", "\n") : text;
}

/// Walks the document. Every list is bounded as it is read, so aliases cannot make the walk long.
class ExperimentReader {
 public:
  explicit ExperimentReader(std::string_view file) : file_(file) {}

  Experiment read(const std::string& bytes) {
    if (std::ssize(bytes) > limits::file_size)
      fail({}, fmt::format("An experiment may be at most {} long.", format_size(limits::file_size)));
    const std::string yaml = plain_text(bytes);
    const YAML::Node root = parse(yaml);
    if (!root.IsMap())
      fail({1}, "This is not an experiment. One has 'buffers:' and 'steps:', each on a line of its own.");
    Experiment experiment;
    std::map<std::string, Line> sections;
    for (const Entry& entry : entries({"the file", root, {1}}, most_fields)) {
      // An empty section is not written again, so it cannot keep a comment.
      if (entry.value.IsScalar() ? !trim(entry.value.Scalar()).empty() : entry.value.size() > 0)
        sections[lower(entry.key)] = entry.line;
      if (entry.is("name")) {
        experiment.name = entry.value.IsNull() ? "" : scalar(entry);
      } else if (entry.is("description")) {
        experiment.description = entry.value.IsNull() ? "" : scalar(entry, limits::description_length);
      } else if (entry.is("explanation")) {
        experiment.explanation = entry.value.IsNull() ? "" : scalar(entry, limits::description_length);
      } else if (entry.is("parameters")) {
        for (const Entry& each : entries(entry, limits::parameters))
          experiment.parameters.push_back(read_parameter(each));
      } else if (entry.is("buffers")) {
        for (const Entry& each : entries(entry, limits::buffers))
          experiment.buffers.push_back(read_buffer(each));
      } else if (entry.is("environment")) {
        for (const Entry& each : entries(entry, most_fields))
          read_field(each, environment_fields(), "environment", experiment.environment);
      } else if (entry.is("steps")) {
        experiment.steps = read_steps(entry, 0);
      } else if (entry.is("exercise")) {
        experiment.exercise = read_exercise(entry);
      } else {
        fail_unknown(entry, "section",
                     {"name", "description", "explanation", "parameters", "buffers", "environment", "steps",
                      "exercise"});
      }
    }
    take_comments(yaml, sections, experiment);
    return experiment;
  }

 private:
  static constexpr std::size_t most_fields = 64;

  [[noreturn]] void fail(Line line, const std::string& message) const {
    throw ExperimentError(file_, {{{.line = line}, message}});
  }

  [[noreturn]] void fail_unknown(const Entry& entry, std::string_view what,
                                 const std::vector<std::string>& known) const {
    std::string advice = suggestion(entry.key, known);
    if (entry.key.find(':') != std::string::npos) advice = "Put a space after the colon.";
    if (looks_numeric(entry.key)) advice = "A comma ends a value: write 1.5 or 1500, not 1,5 or 1,500.";
    fail(entry.line, fmt::format("Unknown {} {}. {}", what, in_quotes(entry.key), advice));
  }

  YAML::Node parse(const std::string& yaml) const {
    try {
      YAML::Node root = YAML::Load(yaml);
      if (const std::optional<Line> line = root.IsMap() ? second_document(yaml) : std::nullopt)
        fail(*line,
             "A second YAML document starts here, and a file holds one experiment. Remove the line of '---', "
             "or put each experiment in a file of its own.");
      return root;
    } catch (const YAML::DeepRecursion&) {
      fail({}, fmt::format("This is nested too deeply. Blocks may nest {} deep.", limits::nesting));
    } catch (const YAML::Exception& error) {
      const char* advice =
          "Check the indentation (spaces, not tabs) and the brackets here and on the line before, and put "
          "quotes around text that has a colon.";
      if (yaml.find("\u00a0") != std::string::npos)
        advice = "It has no-break spaces, as text from a web page may. Replace them with ordinary ones.";
      if (trim(yaml).starts_with("```")) advice = "Remove the lines of ``` around it.";
      fail({error.mark.line + 1}, fmt::format("This is not valid YAML: {}. {}", error.msg, advice));
    }
  }

  std::string scalar(const Entry& entry, std::size_t longest = limits::value_length) const {
    if (entry.value.IsNull()) fail(entry.line, fmt::format("{} has no value.", in_quotes(entry.key)));
    if (!entry.value.IsScalar()) {
      fail(entry.line,
           fmt::format(
               "{} takes a single value. To sweep it, list the values in a parameter and write $name here.",
               in_quotes(entry.key)));
    }
    if (entry.value.Scalar().size() > longest) {
      fail(entry.line,
           fmt::format("{} is longer than the limit of {} characters.", in_quotes(entry.key), longest));
    }
    if (boost::locale::conv::utf_to_utf<char>(entry.value.Scalar()) != entry.value.Scalar())
      fail(entry.line, fmt::format("{} has text in an old encoding, such as Latin-1. Save the file as UTF-8.",
                                   in_quotes(entry.key)));
    return std::string(trim(entry.value.Scalar()));
  }

  /// YAML takes [65,536] for two numbers, and its writer may have meant one.
  void refuse_commas_in_numbers(const Entry& list) const {
    std::string typed;
    YAML::Mark end_of_last = YAML::Mark::null_mark();
    for (const YAML::Node& item : list.value) {
      const bool touches_comma =
          item.Mark().line == end_of_last.line && item.Mark().column == end_of_last.column + 1;
      const std::string text = scalar({list.key, item, list.line});
      if (!typed.empty()) typed += touches_comma ? "," : ", ";
      typed += text;
      end_of_last = item.Mark();
      end_of_last.column += static_cast<int>(text.size());
    }
    try {
      require_plain_commas(typed);
    } catch (const Error& error) {
      fail(list.line, error.what());
    }
  }

  /// A YAML list as the text that could have been typed for it.
  std::string joined(const Entry& list) const {
    if (list.value.size() <= limits::value_length) refuse_commas_in_numbers(list);
    std::string text;
    for (const YAML::Node& item : list.value) {
      text += (text.empty() ? "" : ", ") + scalar({list.key, item, list.line});
      if (text.size() > limits::value_length) break;
    }
    return scalar({list.key, YAML::Node(text), list.line});
  }

  void require_at_most(const Entry& mapping, std::size_t count, std::size_t most) const {
    if (count > most)
      fail(mapping.line,
           fmt::format("{} has more than the limit of {} entries.", in_quotes(mapping.key), most));
  }

  /// A mapping's own entries, and then those of other names that the merge key `<<` brings in.
  std::vector<Entry> entries(const Entry& parent, std::size_t most) const {
    constexpr std::size_t most_merged = 32;
    std::vector<Entry> result;
    std::vector<Entry> sources{parent};
    for (std::size_t next = 0; next < sources.size(); ++next) {
      for (const Entry& entry : own_entries(sources[next], most)) {
        if (entry.key != "<<") {
          if (next == 0 ||
              std::ranges::none_of(result, [&](const Entry& earlier) { return earlier.is(entry.key); }))
            result.push_back(entry);
          continue;
        }
        if (sources.size() + (entry.value.IsSequence() ? entry.value.size() : 1) > most_merged)
          fail(entry.line, fmt::format("'<<' merges more than the limit of {} mappings, or one into itself.",
                                       most_merged));
        // What a mapping merges takes precedence over the mappings that follow it. The list is built anew,
        // since inserting would assign to a YAML::Node, which changes the document.
        std::vector<Entry> ordered(sources.begin(), sources.begin() + static_cast<std::ptrdiff_t>(next) + 1);
        if (entry.value.IsSequence()) {
          for (const YAML::Node& each : entry.value) ordered.push_back({entry.key, each, entry.line});
        } else {
          ordered.push_back(entry);
        }
        std::copy(sources.begin() + static_cast<std::ptrdiff_t>(next) + 1, sources.end(),
                  std::back_inserter(ordered));
        sources.swap(ordered);
      }
    }
    require_at_most(parent, result.size(), most);
    return result;
  }

  std::vector<Entry> own_entries(const Entry& parent, std::size_t most) const {
    if (parent.value.IsNull()) return {};
    if (!parent.value.IsMap()) {
      fail(parent.line, fmt::format("{} must hold 'name: value' pairs, with a space after each colon.",
                                    in_quotes(parent.key)));
    }
    require_at_most(parent, parent.value.size(), most);
    std::vector<Entry> result;
    std::set<std::string> seen;
    for (const auto& pair : parent.value) {
      const Line line{pair.first.Mark().line + 1};
      const std::string key = scalar({"a name", pair.first, line});
      if (!seen.insert(lower(key)).second) fail(line, fmt::format("{} is given twice.", in_quotes(key)));
      result.push_back({key, pair.second, line});
    }
    return result;
  }

  Exercise read_exercise(const Entry& section) const {
    const auto duration = [this](const Entry& entry) {
      const std::string text = scalar(entry);
      try {
        return parse_as(Dimension::Duration, text);
      } catch (const Error& error) {
        fail(entry.line, fmt::format("{}: {}", in_quotes(entry.key), error.what()));
      }
    };
    Exercise exercise;
    for (const Entry& entry : entries(section, most_fields)) {
      if (entry.is("target")) {
        exercise.target = duration(entry);
      } else if (entry.is("device")) {
        exercise.device = lower(scalar(entry));
      } else if (entry.is("results")) {
        for (const Entry& each : entries(entry, limits::buffers))
          exercise.results[each.key] = lower(scalar(each));
      } else if (entry.is("kernel_time") || entry.is("host_time")) {
        (entry.is("host_time") ? exercise.host_time : exercise.kernel_time) = duration(entry);
      } else {
        fail_unknown(entry, "part of an exercise",
                     {"target", "device", "results", "kernel_time", "host_time"});
      }
    }
    if (exercise.target <= 0 || exercise.device.empty() ||
        (exercise.results.empty() && exercise.kernel_time + exercise.host_time == 0))
      fail(section.line,
           "An exercise needs a target, a device and the job's results. Remove this section, and let "
           "`copyscope exercise FILE --target TIME -o OUT.yaml` write it.");
    return exercise;
  }

  Parameter read_parameter(const Entry& entry) const {
    Parameter parameter{.name = entry.key, .line = entry.line};
    if (entry.value.IsMap()) {
      Range& range = parameter.range.emplace();
      for (const Entry& each : entries(entry, most_fields)) {
        std::string* part = nullptr;
        if (each.is("from")) part = &range.from;
        if (each.is("to")) part = &range.to;
        if (each.is("factor")) part = &range.factor;
        if (each.is("step")) part = &range.step;
        if (part == nullptr) fail_unknown(each, "part of a range", {"from", "to", "factor", "step"});
        *part = scalar(each);
      }
    } else if (entry.value.IsSequence()) {
      if (entry.value.size() > limits::runs) {
        fail(entry.line, fmt::format("{} has more values than the limit of {} runs.", in_quotes(entry.key),
                                     format_count(limits::runs)));
      }
      refuse_commas_in_numbers(entry);
      for (const YAML::Node& value : entry.value)
        parameter.values.push_back(scalar({entry.key, value, entry.line}));
    } else {
      parameter.values.push_back(scalar(entry));
      // A range may be written as the composer shows it.
      const std::string text = parameter.values.front();
      const bool has_dots = text.find("..") != std::string::npos || text.find("…") != std::string::npos;
      if (has_dots && looks_numeric(text)) set_typed_values(parameter, text);
    }
    return parameter;
  }

  void read_field(const Entry& entry, const std::vector<FieldSpec>& specs, std::string_view owner,
                  Fields& fields) const {
    const FieldSpec* spec = find_field_spec(specs, entry.key);
    if (spec == nullptr) fail_unknown(entry, fmt::format("{} field", owner), names_of(specs));
    const bool is_list =
        entry.value.IsSequence() && (spec->type == FieldType::Sizes || spec->type == FieldType::Counts);
    fields.set(spec->name, is_list ? joined(entry) : scalar(entry));
    for (Field& field : fields.given) {
      if (field.name == spec->name) field.line = entry.line;
    }
  }

  Buffer read_buffer(const Entry& entry) const {
    Buffer buffer{.name = entry.key, .line = entry.line};
    for (const Entry& each : entries(entry, most_fields))
      read_field(each, buffer_fields(), "buffer", buffer.fields);
    return buffer;
  }

  std::vector<Step> read_steps(const Entry& list, std::size_t depth) {
    if (list.value.IsNull()) return {};
    if (!list.value.IsSequence()) fail(list.line, "'steps' must be a list: start each step with '- '.");
    if (depth > limits::nesting)
      fail(list.line, fmt::format("Blocks nest deeper than the limit of {}.", limits::nesting));
    std::vector<Step> steps;
    for (const YAML::Node& node : list.value) {
      const Line line = node.IsNull() ? list.line : Line{node.Mark().line + 1};
      if (++step_count_ > limits::steps)
        fail(line,
             fmt::format("There are more than the limit of {} steps. Use repeat or chunks.", limits::steps));
      // A bare word, as in "- sync", is a step with no fields.
      const Entry step{"a step", node, line};
      steps.push_back(read_step(node.IsScalar() ? std::vector<Entry>{{scalar(step), YAML::Node(), line}}
                                                : entries(step, most_fields),
                                line, depth));
    }
    return steps;
  }

  Step read_step(const std::vector<Entry>& parts, Line line, std::size_t depth) {
    const auto head = std::ranges::find_if(parts, [](const Entry& part) { return !part.is("steps"); });
    if (head == parts.end())
      fail(line,
           fmt::format("This step does not say what it is. Use {}.", join_words(names_of(step_specs()))));
    const StepSpec* spec = find_step_spec(head->key);
    if (spec == nullptr) fail_unknown(*head, "step", names_of(step_specs()));

    Step step{.kind = spec->kind, .line = head->line};
    const auto read_inner_steps = [&](const Entry& list) {
      if (!spec->is_block)
        fail(list.line,
             fmt::format("A {} step has no steps of its own; only blocks such as repeat and chunks do.",
                         spec->name));
      if (!step.steps.empty()) fail(list.line, "'steps' is given twice.");
      step.steps = read_steps(list, depth + 1);
    };
    if (head->value.IsScalar() && spec->fields.empty())
      fail(head->line, fmt::format("'{0}' takes no value. Write '{0}: {{}}'.", spec->name));
    if (head->value.IsScalar() && !spec->shorthand.empty()) {
      read_field({spec->shorthand, head->value, head->line}, spec->fields, spec->name, step.fields);
    } else {
      for (const Entry& each : entries(*head, most_fields)) {
        if (each.is("steps")) {
          read_inner_steps(each);
        } else {
          read_field(each, spec->fields, spec->name, step.fields);
        }
      }
    }
    for (const Entry& part : parts) {
      if (&part == &*head) continue;
      if (part.is("steps")) {
        read_inner_steps(part);
      } else if (find_field_spec(spec->fields, part.key) != nullptr) {
        fail(part.line, fmt::format("{} belongs inside '{}': indent it further, or put it in the braces.",
                                    in_quotes(part.key), spec->name));
      } else if (find_step_spec(part.key) != nullptr) {
        fail(part.line, fmt::format("{} is a step of its own: start it with '- '.", in_quotes(part.key)));
      } else {
        fail_unknown(part, "key",
                     spec->is_block ? std::vector<std::string>{"steps"} : names_of(spec->fields));
      }
    }
    return step;
  }

  std::string_view file_;
  std::size_t step_count_ = 0;
};

}  // namespace

Experiment read_experiment(const std::string& yaml, std::string_view file) {
  return ExperimentReader(file).read(yaml);
}

}  // namespace copyscope
