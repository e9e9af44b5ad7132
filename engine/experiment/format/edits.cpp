#include "engine/experiment/format/edits.h"

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include <fmt/core.h>

#include "engine/experiment/format/arithmetic.h"
#include "engine/experiment/format/check.h"
#include "engine/experiment/format/limits.h"
#include "engine/experiment/format/schema.h"
#include "engine/experiment/format/yaml.h"
#include "profiling/base/embedded.h"
#include "profiling/base/text.h"

namespace copyscope {

std::vector<EmbeddedFile> embedded_patterns();

namespace {

/// The list that the last number of `path` counts in.
template <class Whole>
auto& list_holding(Whole& experiment, const StepPath& path) {
  auto* steps = &experiment.steps;
  for (std::size_t depth = 0; depth + 1 < path.size(); ++depth) steps = &steps->at(path[depth]).steps;
  return *steps;
}

template <class Item>
bool has_item_named(const std::vector<Item>& items, std::string_view name) {
  return std::ranges::any_of(items, [&](const Item& item) { return same_name(item.name, name); });
}

/// The first of `wishes` that is free, or else the last with a number.
template <class Item>
std::string unused_name(const std::vector<Item>& items, const std::vector<std::string>& wishes) {
  for (std::size_t i = 0;; ++i) {
    std::string name = i < wishes.size() ? wishes[i] : wishes.back() + std::to_string(i - wishes.size() + 2);
    if (!has_item_named(items, name)) return name;
  }
}

/// Returns the old name.
template <class Item>
std::string give_name(std::vector<Item>& items, std::size_t index, const std::string& name) {
  if (!is_valid_name(name)) throw bad_input(invalid_name_message(name));
  if (!same_name(items.at(index).name, name) && has_item_named(items, name))
    throw bad_input(fmt::format("The name {} is taken.", in_quotes(name)));
  return std::exchange(items[index].name, name);
}

std::string first_buffer_in(const Experiment& experiment, std::string_view memory) {
  const auto found = std::ranges::find_if(
      experiment.buffers, [&](const Buffer& each) { return same_name(each.fields.text("memory"), memory); });
  return found == experiment.buffers.end() ? "" : found->name;
}

void each_value(Experiment& experiment, const std::function<void(std::string&)>& visit) {
  const auto visit_fields = [&](Fields& fields) {
    for (Field& field : fields.given) visit(field.text);
  };
  for (Parameter& parameter : experiment.parameters) {
    std::ranges::for_each(parameter.values, visit);
    if (!parameter.range) continue;
    for (std::string* part :
         {&parameter.range->from, &parameter.range->to, &parameter.range->factor, &parameter.range->step})
      visit(*part);
  }
  visit_fields(experiment.environment);
  for (Buffer& buffer : experiment.buffers) visit_fields(buffer.fields);
  each_step(experiment.steps, [&](Step& step, std::size_t) { visit_fields(step.fields); });
}

/// Visits the steps that run before `position`, which leaves out those of other variants.
void each_step_before(const std::vector<Step>& steps, std::span<const int> position,
                      const std::function<void(const Step&)>& visit) {
  for (int i = 0; i < std::ssize(steps) && (position.empty() || i <= position.front()); ++i) {
    const bool leads_there = !position.empty() && i == position.front();
    if (leads_there && position.size() > 1) each_step_before(steps[i].steps, position.subspan(1), visit);
    if (leads_there || steps[i].kind == StepKind::Variant) continue;
    visit(steps[i]);
    each_step_before(steps[i].steps, {}, visit);
  }
}

bool is_on_the_gpu(const Experiment& experiment, std::string_view name) {
  return std::ranges::any_of(experiment.buffers, [&](const Buffer& each) {
    return same_name(each.name, name) &&
           (same_name(each.fields.text("memory"), "device") || same_name(each.fields.text("memory"), "pool"));
  });
}

std::string unused_variant_name(const Experiment& experiment, const std::string& wish) {
  std::vector<Parameter> taken;
  for (const Step& step : experiment.steps) {
    if (step.kind == StepKind::Variant) taken.push_back({step.fields.text("name")});
  }
  std::string name = wish;
  for (int number = 2; has_item_named(taken, name); ++number) name = fmt::format("{} {}", wish, number);
  return name;
}

}  // namespace

const Step* find_step(const Experiment& experiment, const StepPath& path) {
  const Step* step = nullptr;
  for (const int index : path) {
    const std::vector<Step>& steps = step == nullptr ? experiment.steps : step->steps;
    if (index < 0 || index >= std::ssize(steps)) return nullptr;
    step = &steps[index];
  }
  return step;
}

Step& step_at(Experiment& experiment, const StepPath& path) {
  return list_holding(experiment, path).at(path.back());
}

Step suggested_step(const Experiment& experiment, StepKind kind, const StepPath& position) {
  std::vector<std::string> host;
  std::string device;
  for (const Buffer& buffer : experiment.buffers) {
    if (!is_on_the_gpu(experiment, buffer.name)) {
      host.push_back(buffer.name);
    } else if (device.empty()) {
      device = buffer.name;
    }
  }
  if (host.empty()) host.emplace_back();
  // A suggested copy is a download if the last copy or kernel wrote to the GPU, and otherwise an upload.
  bool uploaded = false;
  each_step_before(experiment.steps, position, [&](const Step& step) {
    const std::string written = step.fields.text(step.kind == StepKind::Copy ? "to" : "buffer");
    if (step.kind != StepKind::Copy && step.kind != StepKind::Kernel) return;
    uploaded = is_on_the_gpu(experiment, written);
    if (uploaded) device = written;
  });
  const auto parameter_or = [&](const std::string& name, const std::string& value) {
    return has_item_named(experiment.parameters, name) ? "$" + name : value;
  };

  Step step{kind};
  Fields& fields = step.fields;
  switch (kind) {
    case StepKind::Copy:
      fields.set("from", uploaded ? device : host.front());
      fields.set("to", uploaded ? host.back() : device);
      break;
    case StepKind::Kernel: fields.set("rounds", parameter_or("rounds", "1000")); [[fallthrough]];
    case StepKind::Memset:
    case StepKind::Alloc:
    case StepKind::Free: fields.set("buffer", device); break;
    case StepKind::Prefetch: fields.set("buffer", first_buffer_in(experiment, "managed")); break;
    case StepKind::Register:
    case StepKind::Unregister: fields.set("buffer", first_buffer_in(experiment, "pageable")); break;
    case StepKind::Host: fields.set("duration", "100 us"); break;
    case StepKind::Record:
    case StepKind::Wait: fields.set("event", "done"); break;
    case StepKind::Every: fields.set("rounds", "2"); break;
    case StepKind::Streams: fields.set("kind", "legacy"); break;
    case StepKind::Graph:
    case StepKind::Thread: break;
    case StepKind::Variant: fields.set("name", unused_variant_name(experiment, "Changed")); break;
    case StepKind::Sync: fields.set("for", "device"); break;
    case StepKind::Repeat: fields.set("times", "10"); break;
    case StepKind::Chunks:
      fields.set("size", parameter_or("chunk", "4 MiB"));
      fields.set("streams", parameter_or("streams", "2"));
      break;
  }
  return step;
}

StepPath wrap_in_block(Experiment& experiment, const StepPath& path, StepKind block, bool with_neighbours) {
  Step wrapper = suggested_step(experiment, block, path);
  StepPath position = path;
  if (with_neighbours) {
    position.back() = 0;
    wrapper.steps = std::exchange(list_holding(experiment, path), {});
  } else {
    wrapper.steps = {remove_step(experiment, path)};
  }
  insert_step(experiment, position, std::move(wrapper));
  return position;
}

void unwrap_block(Experiment& experiment, const StepPath& path) {
  const Step block = remove_step(experiment, path);
  std::vector<Step>& steps = list_holding(experiment, path);
  steps.insert(steps.begin() + path.back(), block.steps.begin(), block.steps.end());
}

StepPath duplicate_step(Experiment& experiment, const StepPath& path) {
  Step copy = step_at(experiment, path);
  if (copy.kind == StepKind::Variant)
    copy.fields.set("name", unused_variant_name(experiment, copy.fields.text("name")));
  StepPath position = path;
  ++position.back();
  insert_step(experiment, position, std::move(copy));
  return position;
}

StepPath add_variant(Experiment& experiment, const StepPath& like, bool as_a_copy, const std::string& name) {
  std::vector<Step>& steps = experiment.steps;
  const auto is_variant = [](const Step& step) { return step.kind == StepKind::Variant; };
  const bool is_in_a_variant =
      !like.empty() && like.front() < std::ssize(steps) && is_variant(steps[like.front()]);
  if (std::ranges::none_of(steps, is_variant) && !steps.empty()) {
    Step first{.kind = StepKind::Variant, .steps = std::exchange(steps, {})};
    first.fields.set("name", "As it was");
    steps = {std::move(first)};
  }
  // Steps after the last variant are shared by all, so the new one goes before them.
  auto end = static_cast<int>(steps.size());
  while (end > 0 && !is_variant(steps[end - 1])) --end;
  Step added{StepKind::Variant};
  added.fields.set("name", unused_variant_name(experiment, name));
  if (as_a_copy && end > 0) added.steps = steps[is_in_a_variant ? like.front() : end - 1].steps;
  insert_step(experiment, {end}, std::move(added));
  return {end};
}

std::string add_buffer_like(Experiment& experiment, std::string_view model, const std::string& memory) {
  const auto found = std::ranges::find_if(experiment.buffers,
                                          [&](const Buffer& each) { return same_name(each.name, model); });
  Buffer buffer{unused_name(experiment.buffers, {found->name + '_' + memory})};
  buffer.fields.set("memory", memory);
  buffer.fields.set("size", found->fields.text("size"));
  return experiment.buffers.emplace_back(std::move(buffer)).name;
}

void insert_step(Experiment& experiment, const StepPath& position, Step step) {
  std::vector<Step>& steps = list_holding(experiment, position);
  steps.insert(steps.begin() + position.back(), std::move(step));
}

Step remove_step(Experiment& experiment, const StepPath& path) {
  Step step = std::move(step_at(experiment, path));
  std::vector<Step>& steps = list_holding(experiment, path);
  steps.erase(steps.begin() + path.back());
  return step;
}

StepPath move_step(Experiment& experiment, const StepPath& path, StepPath position) {
  const std::size_t level = path.size() - 1;
  if (position.size() >= path.size() && std::equal(path.begin(), path.end() - 1, position.begin())) {
    if (position[level] == path[level]) return path;
    if (position[level] > path[level]) --position[level];
  }
  insert_step(experiment, position, remove_step(experiment, path));
  return position;
}

std::optional<StepPath> next_position(const Experiment& experiment, const StepPath& path, bool down) {
  StepPath position = path;
  position.back() += down ? 1 : -1;
  const Step* neighbour = find_step(experiment, position);
  if (neighbour != nullptr && spec_of(neighbour->kind).is_block) {
    position.push_back(down ? 0 : static_cast<int>(neighbour->steps.size()));
    return position;
  }
  if (neighbour == nullptr) position.pop_back();
  if (position.empty()) return std::nullopt;
  if (down) ++position.back();
  return position;
}

bool fits_in_a_file(const Experiment& experiment) {
  std::size_t count = 0;
  std::size_t deepest = 0;
  each_step(experiment.steps, [&](const Step&, std::size_t depth) {
    ++count;
    deepest = std::max(deepest, depth);
  });
  return count <= limits::steps && deepest <= limits::nesting &&
         experiment.parameters.size() <= limits::parameters && experiment.buffers.size() <= limits::buffers;
}

bool uses_parameter(Experiment experiment, std::string_view name) {
  bool used = false;
  const auto is_known = [&](std::string_view each) { return has_item_named(experiment.parameters, each); };
  each_value(experiment, [&](std::string& text) {
    change_names(text, is_known, [&](std::string_view each) {
      used = used || same_name(each, name);
      return std::string(each);
    });
  });
  return used;
}

void add_parameter(Experiment& experiment) {
  Parameter parameter{unused_name(experiment.parameters, {"total", "chunk", "streams", "value"})};
  if (parameter.name == "chunk") {
    parameter.range = {"256 KiB", "64 MiB", "4"};
  } else if (parameter.name == "streams") {
    parameter.values = {"1", "2", "4"};
  } else {
    parameter.values = {parameter.name == "total" ? "64 MiB" : "1"};
  }
  experiment.parameters.push_back(std::move(parameter));
}

void add_buffer(Experiment& experiment) {
  Buffer buffer{unused_name(experiment.buffers, {"input", "work", "output", "buffer"})};
  buffer.fields.set("memory", buffer.name == "work" ? "device" : "pinned");
  buffer.fields.set("size",
                    experiment.buffers.empty() ? "64 MiB" : experiment.buffers.back().fields.text("size"));
  experiment.buffers.push_back(std::move(buffer));
}

void rename_parameter(Experiment& experiment, std::size_t index, const std::string& name) {
  const std::string old = give_name(experiment.parameters, index, name);
  each_value(experiment, [&](std::string& text) {
    change_names(
        text,
        [&](std::string_view each) {
          return same_name(each, old) ||
                 (!same_name(each, name) && has_item_named(experiment.parameters, each));
        },
        [&](std::string_view each) { return same_name(each, old) ? name : std::string(each); });
  });
}

void rename_buffer(Experiment& experiment, std::size_t index, const std::string& name) {
  replace_buffer(experiment.steps, give_name(experiment.buffers, index, name), name);
}

void replace_buffer(std::vector<Step>& steps, std::string_view old, const std::string& name) {
  each_step(steps, [&](Step& step, std::size_t) {
    for (Field& field : step.fields.given) {
      if (find_field_spec(spec_of(step.kind).fields, field.name)->type == FieldType::Buffer &&
          same_name(field.text, old))
        field.text = name;
    }
  });
}

std::vector<Experiment> starting_patterns() {
  std::vector<Experiment> patterns;
  for (const EmbeddedFile& file : embedded_patterns())
    patterns.push_back(read_experiment(std::string(file.bytes), file.name));
  return patterns;
}

Experiment starter_experiment() {
  return read_experiment(R"(
name: My experiment
parameters: {total: 64 MiB}
buffers:
  input: {memory: pinned, size: $total}
  work: {memory: device, size: $total}
steps:
  - copy: {from: input, to: work}
)",
                         "the starter");
}

}  // namespace copyscope
