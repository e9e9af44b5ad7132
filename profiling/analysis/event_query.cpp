#include "profiling/analysis/event_query.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <regex>

#include <fmt/core.h>

#include "profiling/base/parallel.h"
#include "profiling/base/text.h"
#include "profiling/structure/dependencies.h"

namespace copyscope {
namespace {

constexpr std::size_t most_words = 32;

/// Communication counts as one more kind, after those of EventKind.
constexpr std::size_t shown_kind_count = event_kind_count + 1;

std::size_t shown_kind(const Trace& trace, EventId id) {
  return trace.is_communication(id) ? event_kind_count : static_cast<std::size_t>(trace.columns().kind[id]);
}

std::string_view shown_kind_name(std::size_t kind) {
  return kind == event_kind_count ? "communication" : name_of(static_cast<EventKind>(kind));
}

/// The place of each text in alphabetical order.
std::vector<double> alphabetical_ranks(const std::vector<std::string>& texts) {
  std::map<std::string, double> order;
  for (const std::string& text : texts) order[lower(text)];
  double rank = 0;
  for (auto& [text, place] : order) place = rank++;
  std::vector<double> ranks;
  ranks.reserve(texts.size());
  for (const std::string& text : texts) ranks.push_back(order[lower(text)]);
  return ranks;
}

/// Short runs first and then merges, so that it uses every core and can be stopped at any time.
template <class Item>
void sort_in_steps(std::vector<Item>& items, const Task& task) {
  constexpr std::size_t first_run = 1 << 16;
  const double passes = 4 + std::log2(1 + static_cast<double>(items.size()) / first_run);
  const auto at = [&](std::size_t position) {
    return items.begin() + static_cast<std::ptrdiff_t>(std::min(position, items.size()));
  };
  double done = 0;
  for (std::size_t run = first_run; run == first_run || run / 2 < items.size(); run *= 2) {
    const std::size_t runs = (items.size() + run - 1) / run;
    const double weight = run == first_run ? 3 : 1;
    parallel_for(runs, [&](std::size_t i) {
      task.reach((done + weight * static_cast<double>(i) / static_cast<double>(runs)) / passes);
      run == first_run ? std::sort(at(i * run), at((i + 1) * run))
                       : std::inplace_merge(at(i * run), at(i * run + run / 2), at((i + 1) * run));
    });
    done += weight;
  }
}

}  // namespace

EventQuery::EventQuery(std::string_view text) {
  static const std::regex term(
      R"(([<>]=?|=)\s*([0-9.]+(?:\s*(?:[kmgt]i?b?|b|[nmu]?s|µs|μs)(?=\s|$))?\S*)|chunk\s+(\d{1,9})\b|(-?)((?:stream|thread|gpu|rank)\s+\S+|\S+))");
  constexpr std::size_t longest = 400;
  const std::string typed = lower(text.substr(0, longest));
  for (std::sregex_iterator match(typed.begin(), typed.end(), term); match != std::sregex_iterator();
       ++match) {
    if (const std::string sign = match->str(1); !sign.empty()) {
      const Quantity quantity = parse_quantity(match->str(2));
      const std::int64_t margin = sign.back() == '=' ? 0 : 1;
      bounds_.push_back(
          {quantity.dimension == Dimension::Duration ? Dimension::Duration : Dimension::Size,
           sign[0] == '<' ? 0 : quantity.amount + margin,
           sign[0] == '>' ? std::numeric_limits<std::int64_t>::max() : quantity.amount - margin});
    } else if (match->length(3) > 0) {
      bounds_.push_back({Dimension::Count, std::stoll(match->str(3)), std::stoll(match->str(3))});
    } else if (words_.size() < most_words) {
      words_.push_back({std::regex_replace(match->str(5), std::regex("\\s+"), " "), match->length(4) == 0});
    }
  }
}

std::vector<EventId> EventQuery::find_in(const Trace& trace, const Task& task) const {
  // Each text is searched once, for all words, and an event only combines the answers for its texts.
  const auto words_in = [&](std::string_view text) {
    const std::string plain = lower(text) + ' ';
    std::uint32_t found = 0;
    for (std::size_t i = 0; i < words_.size(); ++i) {
      const std::string& word = words_[i].text;
      // "stream 1" is not a part of "stream 12".
      if (plain.find(word.find(' ') == std::string::npos ? word : word + ' ') != std::string::npos)
        found |= 1U << i;
    }
    return found;
  };
  const auto table = [&](std::size_t count, const auto& text_of) {
    std::vector<std::uint32_t> found(count);
    for (std::size_t i = 0; i < count; ++i) found[i] = words_in(text_of(i));
    return found;
  };
  const TraceTables& tables = trace.tables();
  const auto names = table(tables.names.size(), [&](std::size_t i) { return tables.names[i]; });
  const auto places =
      table(tables.places.size(), [&](std::size_t i) { return place_name(trace, tables.places[i]); });
  const auto kinds = table(shown_kind_count, shown_kind_name);
  const auto memories = table(
      memory_kind_count, [](std::size_t i) { return i == 0 ? "" : name_of(static_cast<MemoryKind>(i)); });
  std::uint32_t wanted = 0;
  for (std::size_t i = 0; i < words_.size(); ++i) wanted |= words_[i].wanted ? 1U << i : 0;

  const EventColumns& events = trace.columns();
  std::vector<EventId> found;
  for (EventId id = 0; id < trace.size(); ++id) {
    task.reach(id, trace.size());
    const auto within = [&](const Bound& bound) {
      std::int64_t value = events.chunk[id];
      if (bound.dimension == Dimension::Size) value = events.bytes[id];
      if (bound.dimension == Dimension::Duration) value = events.end[id] - events.start[id];
      return bound.least <= value && value <= bound.most;
    };
    if ((names[events.name[id]] | names[events.step[id]] | places[events.place[id]] |
         kinds[shown_kind(trace, id)] | memories[static_cast<std::size_t>(events.source[id])] |
         memories[static_cast<std::size_t>(events.target[id])]) == wanted &&
        std::ranges::all_of(bounds_, within))
      found.push_back(id);
  }
  return found;
}

std::optional<double> field_figure(const Trace& trace, EventId id, EventField field) {
  const EventColumns& events = trace.columns();
  const Nanoseconds duration = events.end[id] - events.start[id];
  switch (field) {
    case EventField::Start: return events.start[id];
    case EventField::Duration: return duration;
    case EventField::Size:
      if (events.bytes[id] != unknown_bytes) return events.bytes[id];
      break;
    case EventField::Bandwidth:
      // A collective's time includes its wait for other ranks, so this would not be its bandwidth.
      if (events.bytes[id] > 0 && duration > 0 && !trace.is_communication(id))
        return ratio(events.bytes[id], duration);
      break;
    case EventField::Queued:
      if (const auto issued = issue_time(trace, id)) return events.start[id] - *issued;
      break;
    default: break;
  }
  return std::nullopt;
}

std::string_view kind_name(const Trace& trace, EventId id) {
  return shown_kind_name(shown_kind(trace, id));
}

std::string place_name(const Trace& trace, const Place& place) {
  std::string process = trace.host_name(place.process);
  if (!process.empty()) process += ' ';
  if (place.device == none) return fmt::format("{}thread {}", process, place.thread);
  return fmt::format("{}GPU {} {}", process, place.device,
                     place.stream == none ? "migrations" : "stream " + trace.stream_name(place));
}

void sort_events(const Trace& trace, std::vector<EventId>& events, EventField field, bool descending,
                 const Task& task) {
  std::vector<std::string> texts;
  if (field == EventField::Name || field == EventField::Step) texts = trace.tables().names;
  for (std::size_t kind = 0; field == EventField::Kind && kind < shown_kind_count; ++kind)
    texts.emplace_back(shown_kind_name(kind));
  if (field == EventField::Where) {
    for (const Place& place : trace.tables().places) texts.push_back(place_name(trace, place));
  }
  const std::vector<double> ranks = alphabetical_ranks(texts);
  const EventColumns& columns = trace.columns();
  const auto key_of = [&](EventId id) -> std::optional<double> {
    const NameId name = field == EventField::Name ? columns.name[id] : columns.step[id];
    switch (field) {
      case EventField::Kind: return ranks[shown_kind(trace, id)];
      case EventField::Where: return ranks[columns.place[id]];
      case EventField::Name:
      case EventField::Step: return name == 0 ? std::nullopt : std::optional(ranks[name]);
      case EventField::Memory:
        if (!is_copy(columns.kind[id])) return std::nullopt;
        return static_cast<int>(columns.source[id]) * memory_kind_count +
               static_cast<int>(columns.target[id]);
      default: return field_figure(trace, id, field);
    }
  };
  std::vector<std::pair<double, EventId>> keyed(events.size());
  const Task keying = task.part(0, 0.1);
  for (std::size_t i = 0; i < events.size(); ++i) {
    keying.reach(i, events.size());
    const std::optional<double> key = key_of(events[i]);
    const double sign = descending ? -1 : 1;
    keyed[i] = {key ? sign * *key : std::numeric_limits<double>::infinity(), events[i]};
  }
  sort_in_steps(keyed, task.part(0.1, 1));
  std::ranges::transform(keyed, events.begin(), &std::pair<double, EventId>::second);
}

}  // namespace copyscope
