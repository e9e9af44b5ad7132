#include "engine/prediction/advice/evidence.h"

#include <algorithm>
#include <cmath>

namespace copyscope {

namespace {

std::vector<std::pair<NameId, double>> longest_first(const std::map<NameId, double>& times) {
  std::vector<std::pair<NameId, double>> list(times.begin(), times.end());
  std::ranges::stable_sort(list, std::greater(), &std::pair<NameId, double>::second);
  return list;
}

}  // namespace

void Evidence::add(const RuleInput& search, const std::vector<Edit>& edits, double instances) {
  const Replay& replay = search.replay;
  std::vector<std::size_t> calls;
  double longest_pause = 0;
  std::set<std::size_t> quickened;
  for (const Edit& each : edits) {
    std::ranges::copy(calls_of(each), std::back_inserter(calls));
    const auto* const pipeline = std::get_if<edit::Pipeline>(&each);
    figures_.edits += instances * static_cast<double>(pipeline == nullptr ? 1 : pipeline->jobs.size());
    if (const auto* const pause = std::get_if<edit::ShortenPause>(&each)) {
      figures_.pauses += instances * pause->saved;
      longest_pause = std::max(longest_pause, pause->saved);
    }
    if (const auto* const conversion = std::get_if<edit::DropConversion>(&each)) {
      figures_.pauses += instances * conversion->pause.saved;
      figures_.widening = std::max(figures_.widening, conversion->widening);
    }
    if (const auto* const cheapen = std::get_if<edit::Cheapen>(&each))
      figures_.cheapened += instances * cheapen->saved;
    if (const auto* const quicken = std::get_if<edit::Quicken>(&each)) {
      figures_.quickened += instances * quicken->saved;
      quickened.insert(quicken->call);
    }
  }
  if (figures_.pauses < std::max(figures_.cheapened, figures_.quickened)) longest_pause = 0;
  std::ranges::sort(calls);
  calls.erase(std::ranges::unique(calls).begin(), calls.end());
  // The change is made at the copies and launches, though the host spends its time in the wait after them.
  if (!edits.empty() && std::holds_alternative<edit::Pipeline>(edits.front()))
    std::erase_if(calls, [&](std::size_t i) { return replay.calls[i].work.empty(); });
  // The long pauses are the evidence.
  std::erase_if(calls, [&](std::size_t i) { return replay.calls[i].pause < longest_pause / 4; });
  // Where slow work loses the most, calls that only take the host a little longer would mislead.
  if (!quickened.empty() && figures_.quickened > std::max(figures_.pauses, figures_.cheapened))
    std::erase_if(calls, [&](std::size_t i) { return !quickened.contains(i); });
  for (const std::size_t i : calls) {
    add_call(replay, replay.calls[i], instances);
    const ReplayWork* value = lone_transfer(replay.calls[replay.calls[i].work.empty() && i > 0 ? i - 1 : i]);
    if (value != nullptr && value->kind == EventKind::Upload && value->bytes <= scalar_copy)
      after_values_ += instances * static_cast<double>(replay.calls[i].time.length());
  }
  figures_.has_streams = figures_.has_streams || replay.streams.size() > 1;
  add_pinning(replay, edits);
  const bool warms_up = calls.empty() || replay.calls[calls.back()].warms_up;
  if (const double weight = warms_up ? 0 : instances * static_cast<double>(calls.size());
      weight > example_weight_ && !calls.empty()) {
    example_weight_ = weight;
    choose_example(replay, calls, longest_pause > 0);
  }
}

void Evidence::add_call(const Replay& replay, const ReplayCall& call, double instances) {
  const auto time = static_cast<double>(call.time.length());
  const BufferUse* use = replay.use_of(call);
  if (call.event != none) {
    figures_.calls += instances;
    figures_.host_time += instances * time;
    names_[replay.trace->columns().name[call.event]] += instances * time;
    // An upload may have no line of its own, so it takes that of its habit.
    const bool has_habit = use != nullptr && use->habit != none;
    sites_[has_habit ? replay.data->habits()[use->habit].site : replay.trace->columns().step[call.event]] +=
        instances * (time + call.pause);
  }
  if (use != nullptr) {
    if (use->habit != none) habits_.insert(use->habit);
    if (use->buffer != none) buffers_.insert(use->buffer);
  }
  figures_.faulted_down += instances * static_cast<double>(call.faults.bytes);
  figures_.fault_time += instances * call.faults.time;
  for (const ReplayWork& work : call.work) {
    figures_.faulted_up += instances * static_cast<double>(work.faults.bytes);
    figures_.fault_time += instances * work.faults.time;
    if (work.kind == EventKind::Kernel) {
      figures_.kernels += instances;
      figures_.kernel_time += instances * work.duration;
    }
    if (!is_transfer(work.kind) || work.bytes <= 0) continue;
    figures_.copies += instances;
    (work.kind == EventKind::Upload ? figures_.uploaded : figures_.downloaded) +=
        instances * static_cast<double>(work.bytes);
    const double staging =
        work.memory == MemoryKind::Pageable ? call.lead + work.launch + std::max(0.0, call.tail) : 0;
    figures_.copy_time += instances * (work.duration + staging);
    figures_.are_async = figures_.are_async || replay.traits(call).is_async;
  }
}

void Evidence::add_pinning(const Replay& replay, const std::vector<Edit>& edits) {
  for (const Edit& each : edits) {
    const auto* const pin = std::get_if<edit::Pin>(&each);
    if (pin == nullptr) continue;
    const ReplayWork& copy = replay.calls[pin->call].work.front();
    if (pin->reuses_buffer) {
      one_buffer_ = std::max(one_buffer_, copy.bytes);
    } else {
      pinned_sorts_.insert(sort_of_copy(copy.kind, copy.bytes));
    }
  }
}

MemoryToPin Evidence::pinned_memory(const Structure& structure, Stage stage,
                                    const AdviceRequest& request) const {
  if (pinned_sorts_.empty()) return {{one_buffer_, 1}};
  if (request.pageable_memory) return {*request.pageable_memory};
  return pageable_memory_of(structure, stage, request.is_program, pinned_sorts_);
}

void Evidence::choose_example(const Replay& replay, const std::vector<std::size_t>& calls, bool is_pause) {
  const EventColumns& events = replay.trace->columns();
  constexpr std::size_t calls_shown = 8;
  // The example is a few calls from the middle. The longest of them is named, as the others may only go with
  // it.
  const auto middle =
      calls.begin() + (calls.size() > 2 * calls_shown || is_pause ? std::ssize(calls) / 2 : 0);
  const auto end = middle + std::min<std::ptrdiff_t>(is_pause ? 1 : calls_shown, calls.end() - middle);
  const ReplayCall& shown = replay.calls[*std::max_element(middle, end, [&](std::size_t a, std::size_t b) {
    return replay.calls[a].time.length() < replay.calls[b].time.length();
  })];
  example_is_pause_ = is_pause;
  example_call_ = example_event_ = shown.event;
  example_ = {replay.calls[*middle].time.start - (is_pause ? std::llround(shown.pause) : 0), shown.time.end};
  within_ = is_pause ? Interval{shown.time.start - std::llround(0.7 * shown.pause),
                                shown.time.start - std::llround(0.3 * shown.pause)}
                     : shown.time;
  std::optional<Interval> on_gpu;
  for (const std::size_t i : std::span(middle, end)) {
    example_.end = std::max(example_.end, replay.calls[i].time.end);
    for (const ReplayWork& work : replay.calls[i].work) {
      if (work.event != none)
        on_gpu = {on_gpu ? on_gpu->start : events.start[work.event],
                  std::max(on_gpu ? on_gpu->end : 0, events.end[work.event])};
    }
  }
  if (!on_gpu) return;
  // Where the host ran far ahead, the evidence is on the GPU.
  const bool is_ahead = on_gpu->start - example_.end > (is_pause ? example_.length() : 0);
  if ((is_ahead || shown.event == none) && !shown.work.empty()) example_event_ = shown.work.front().event;
  example_ = {is_ahead ? on_gpu->start : example_.start, std::max(example_.end, on_gpu->end)};
}

UploadEvidence Evidence::uploads(const Structure& structure) const {
  const DataFlow& data = structure.dependencies().data();
  UploadEvidence seen;
  const Trace& trace = structure.trace();
  // Each line with the number of its uploads.
  std::map<std::pair<NameId, bool>, std::pair<UploadEvidence::Line, std::int64_t>> lines;
  for (const std::uint32_t number : habits_) {
    const UploadHabit& habit = data.habits()[number];
    seen.all.add(habit.uploads);
    if (habit.download != none && seen.download_site.empty())
      seen.download_site = trace.text(trace.columns().step[habit.download]);
    auto& [line, uploads] = lines[{habit.site, habit.keeps_openings}];
    uploads += habit.uploads.all();
    line.site = trace.text(habit.site);
    line.keeps_openings = habit.keeps_openings;
    // To leave out all of a line would take its first uploads to other buffers too.
    line.is_whole = habit.site != 0 && habit.keeps_openings && uploads == habit.of_line.all();
    if (habit.buffer != none) line.buffers.push_back(data.buffers()[habit.buffer].name);
  }
  for (auto& [key, line] : lines) seen.lines.push_back(std::move(line.first));
  for (const std::uint32_t number : buffers_) seen.buffers.push_back(data.buffers()[number].name);
  return seen;
}

void Evidence::fill_in(Finding& finding, const Structure& structure) const {
  const Trace& trace = structure.trace();
  const EventColumns& events = trace.columns();
  finding.figures = figures_;
  finding.uploads = uploads(structure);
  finding.figures.follows_values = 2 * after_values_ > figures_.host_time;
  for (const auto& [name, time] : longest_first(names_)) finding.figures.names.push_back(trace.text(name));
  const std::vector<std::pair<NameId, double>> sites = longest_first(sites_);
  double in_all_sites = 0;
  for (const auto& [site, time] : sites) in_all_sites += time;
  constexpr std::size_t most_sites = 3;
  constexpr double least_share = 0.05;
  for (const auto& [site, time] : sites) {
    const double share = in_all_sites > 0 ? time / in_all_sites : 1;
    if (site != 0 && finding.sites.size() < most_sites &&
        (share >= least_share || site == sites.front().first))
      finding.sites.emplace_back(trace.text(site), share);
  }
  if (!finding.sites.empty()) finding.site = finding.sites.front().first;
  finding.evidence = example_;
  finding.event = example_event_;
  const std::vector<EventId>& ranges = structure.lead().ranges;
  const auto is_around = [&](EventId id) {
    return events.start[id] <= within_.start && events.end[id] >= within_.end &&
           (example_call_ == none || trace.place(id).thread == trace.place(example_call_).thread);
  };
  const auto innermost = std::ranges::find_if(ranges.rbegin(), ranges.rend(), is_around);
  if (innermost == ranges.rend()) return;
  finding.range = range_stem(trace.text(events.name[*innermost]));
  if (finding.event == none ||
      (example_is_pause_ && 4 * example_.length() > events.end[*innermost] - events.start[*innermost]))
    finding.event = *innermost;
}

}  // namespace copyscope
