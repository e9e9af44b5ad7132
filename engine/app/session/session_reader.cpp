#include <span>

#include <fmt/core.h>

#include "engine/app/session/file_schema.h"
#include "engine/app/session/session_file.h"
#include "engine/experiment/protocol/json.h"
#include "profiling/base/files.h"
#include "profiling/formats/database.h"

namespace copyscope {
namespace {

constexpr std::string_view sqlite_magic{"SQLite format 3\0", 16};

/// The value among the first `count` of an enum whose name is `text`.
template <class Enum>
Enum enum_named(const std::string& text, int count, std::string_view (*namer)(Enum) = name_of) {
  for (int i = 0; i < count; ++i) {
    if (text == namer(static_cast<Enum>(i))) return static_cast<Enum>(i);
  }
  throw DatabaseError("it has an unknown word, " + text);
}

/// This limit keeps sums of figures from overflowing.
constexpr std::int64_t largest_figure = std::int64_t{1} << 56;

/// A count, a size or a time.
std::int64_t amount(const Statement& row, int column, std::int64_t least = 0) {
  const std::int64_t value = row.integer(column);
  if (value < least || value > largest_figure)
    throw DatabaseError(fmt::format("it has an absurd figure, {}", value));
  return value;
}

std::optional<std::int64_t> known_amount(const Statement& row, int column) {
  return row.optional_integer(column) ? std::optional(amount(row, column)) : std::nullopt;
}

/// A note may lie before the trace's start.
Nanoseconds moment(const Statement& row, int column) {
  return amount(row, column, -largest_figure);
}

Place place_in_row(const Statement& row, int first) {
  const auto part = [&](int i) {
    return static_cast<std::uint32_t>(row.optional_integer(first + i).value_or(none));
  };
  return {part(0), part(1), part(2), part(3)};
}

class SessionReader {
 public:
  SessionReader(const Database& file, Task task)
      : file_(file), task_(std::move(task)), is_format_1_(file.integer("PRAGMA user_version") < 2) {}

  Session read() && {
    verify_checksums();
    each_row("session", [&](const Statement& row) { session_.experiment = row.text(0); });
    each_row("view", [&](const Statement& row) { session_.view[row.text(0)] = row.text(1); });
    task_.reach(0.4);
    read_runs();
    read_results();
    read_explanations();
    take_answers();
    read_traces();
    if (is_format_1_) tell_communication_from_compute();
    return std::move(session_);
  }

 private:
  template <class Visitor>
  void each_row(const char* table, const Visitor& visit) const {
    for (Statement rows = file_.prepare(fmt::format("SELECT * FROM {} ORDER BY rowid", table));
         rows.next();) {
      task_.reach(0.0);
      visit(rows);
    }
  }

  template <class Map>
  static auto& referred_to(Map& map, std::int64_t id) {
    const auto found = map.find(id);
    if (found == map.end()) throw DatabaseError("a row refers to one that is missing");
    return found->second;
  }

  Run& run_of(const Statement& row) {
    const RunIndex index = referred_to(runs_, row.integer(0));
    return session_.sweeps[index.sweep].runs[index.run];
  }

  void verify_checksums() const {
    Statement stored = file_.prepare("SELECT xxh3 FROM checksums WHERE name = ?");
    for (const char* table : std::span(session_schema::checked_tables)
                                 .first(session_schema::checked_tables.size() - (is_format_1_ ? 1 : 0))) {
      if (!stored.with(table).next() || stored.integer(0) != file_.checksum(table)) {
        throw DatabaseError(fmt::format("its table '{}' is not as it was saved", table));
      }
    }
  }

  void read_runs() {
    std::map<std::int64_t, std::size_t> sweeps;
    each_row("sweeps", [&](const Statement& row) {
      sweeps[row.integer(0)] = session_.sweeps.size();
      session_.sweeps.push_back({.name = row.text(1),
                                 .experiment = row.text(2),
                                 .source = enum_named<Source>(row.text(3), source_count),
                                 .device = parse_json(row.text(4)),
                                 .profile = row.text(5),
                                 .started = row.text(6),
                                 .planned_runs = amount(row, 7)});
    });
    each_row("runs", [&](const Statement& row) {
      const std::size_t sweep = referred_to(sweeps, row.integer(1));
      std::vector<Run>& runs = session_.sweeps[sweep].runs;
      runs_[row.integer(0)] = {sweep, runs.size()};
      runs.push_back({.name = row.text(2),
                      .traced_time = known_amount(row, 6),
                      .traffic = {amount(row, 7), amount(row, 8)}});
      if (const auto verified = row.optional_integer(9)) runs.back().verified = *verified != 0;
    });
  }

  void read_results() {
    each_row("parameters", [&](const Statement& row) {
      Setting setting{.name = row.text(1), .word = row.text(4), .swept = row.integer(5) != 0};
      if (const auto number = row.optional_integer(2)) {
        const auto unit = [](Dimension each) -> std::string_view {
          return session_schema::parameter_units.at(static_cast<std::size_t>(each));
        };
        setting.quantity = {enum_named<Dimension>(row.text(3), session_schema::parameter_units.size(), unit),
                            *number};
      }
      run_of(row).parameters.push_back(setting);
    });
    each_row("samples", [&](const Statement& row) { run_of(row).samples.push_back(amount(row, 1)); });
    each_row("diagnostics", [&](const Statement& row) {
      run_of(row).diagnostics.push_back(
          {enum_named<Severity>(row.text(1), severity_count), row.text(2), row.text(3)});
    });
    each_row("totals", [&](const Statement& row) {
      const auto direction = [&](int first) {
        return DirectionTotals{amount(row, first), known_amount(row, first + 1), amount(row, first + 2)};
      };
      DeviceTotals& totals = run_of(row).devices.emplace_back(
          DeviceTotals{static_cast<std::uint32_t>(row.integer(1)), row.text(2), amount(row, 3),
                       amount(row, 4), amount(row, 5), amount(row, 6), amount(row, 7), amount(row, 8),
                       amount(row, 9), amount(row, 10), direction(11), direction(14)});
      // Format 1 counted every kernel as compute.
      totals.compute = is_format_1_ ? totals.kernel : amount(row, 17);
      totals.compute_overlap = is_format_1_ ? totals.overlap : amount(row, 18);
      totals.communication = is_format_1_ ? 0 : amount(row, 19);
    });
  }

  void read_explanations() {
    each_row("time_went", [&](const Statement& row) {
      std::vector<TimeBudget>& budgets = run_of(row).budgets;
      const auto device = static_cast<std::uint32_t>(row.integer(1));
      if (budgets.empty() || budgets.back().device != device) budgets.push_back({device});
      budgets.back().shares.push_back(
          {enum_named<Cause>(row.text(2), cause_count), row.text(3), amount(row, 4)});
    });
    each_row("notes", [&](const Statement& row) {
      run_of(row).markup.notes.push_back({enum_named<NoteKind>(row.text(1), note_kind_count), row.text(2),
                                          moment(row, 3), moment(row, 4), row.text(5), row.text(6)});
      if (!is_format_1_ && row.optional_integer(7)) run_of(row).markup.notes.back().label_at = moment(row, 7);
    });
    double views = 0;
    each_row("named_views", [&](const Statement& row) {
      // Format 1 has no positions, so its views follow each other as they are stored.
      NamedView view{.name = row.text(1), .time = {moment(row, 2), moment(row, 3)}, .position = ++views};
      read_view_choices(row.text(4), view);
      run_of(row).markup.views.push_back(std::move(view));
    });
  }

  void take_answers() {
    std::int64_t number = 0;
    for (Sweep& sweep : session_.sweeps) {
      for (Run& run : sweep.runs) {
        const std::string start = fmt::format("{}{} ", session_schema::answer_key, ++number);
        for (auto each = session_.view.lower_bound(start);
             each != session_.view.end() && each->first.starts_with(start); each = session_.view.erase(each))
          run.markup.answers[each->first.substr(start.size())] = each->second == "yes";
      }
    }
  }

  void read_traces() {
    std::map<std::int64_t, std::shared_ptr<PackedTrace>> traces;
    const auto trace_of = [&](const Statement& row) -> PackedTrace& {
      return *referred_to(traces, row.integer(0));
    };
    each_row("traces", [&](const Statement& row) {
      Run& run = run_of(row);
      const auto trace = std::make_shared<PackedTrace>();
      trace->events = amount(row, 1);
      trace->details = amount(row, 5);
      if (std::max(trace->events, trace->details) > most_events_in_trace)
        throw DatabaseError(fmt::format("a run claims more than {} events", most_events_in_trace));
      trace->tables.length = amount(row, 2);
      trace->tables.lost = run.lost = {amount(row, 3), amount(row, 4)};
      if (!is_format_1_) trace->tables.origin = row.integer(6);
      trace->tables.names.clear();
      run.trace = traces[row.integer(0)] = trace;
    });
    each_row("names", [&](const Statement& row) { trace_of(row).tables.names.push_back(row.text(2)); });
    each_row("places",
             [&](const Statement& row) { trace_of(row).tables.places.push_back(place_in_row(row, 2)); });
    each_row("place_names", [&](const Statement& row) {
      const Place place = place_in_row(row, 2);
      TraceTables& tables = trace_of(row).tables;
      if (place.stream != none) {
        tables.stream_names[place] = row.text(1);
      } else if (place.device != none) {
        tables.device_names[place.device] = row.text(1);
      } else {
        tables.host_names[place] = row.text(1);
      }
    });
    each_row("stream_kinds", [&](const Statement& row) {
      trace_of(row).tables.stream_orders[place_in_row(row, 2)] =
          enum_named<StreamOrder>(row.text(1), stream_order_count);
    });
    each_row("event_blocks", [&](const Statement& row) {
      trace_of(row).blocks.push_back({row.text(1), row.integer(2), row.text(3)});
    });
    if (is_format_1_) return;
    each_row("identities", [&](const Statement& row) {
      trace_of(row).tables.identities[place_in_row(row, 2)] = row.integer(1);
    });
  }

  /// Format 1 counted all kernels alike, so the totals of a run that communicates are worked out again.
  void tell_communication_from_compute() {
    for (Sweep& sweep : session_.sweeps) {
      for (Run& run : sweep.runs) {
        if (run.trace && std::ranges::any_of(run.trace->tables.names, is_collective))
          run.attach(unpack_trace(*run.trace));
      }
    }
  }

  const Database& file_;
  Task task_;
  bool is_format_1_;
  Session session_;
  std::map<std::int64_t, RunIndex> runs_;
};

template <class Open>
Session open_and_read(std::string_view start, std::string_view name, const Task& task, const Open& open) {
  if (!start.starts_with(sqlite_magic)) {
    throw bad_input(fmt::format(
        "{} is {}.", name, start.empty() ? "empty" : "not a Copyscope session, or its start is damaged"));
  }
  const auto damaged = [&](const std::exception& error) {
    return bad_input(
        fmt::format("{} is damaged or cut short: {}. Use another copy, or run the experiment again.", name,
                    error.what()));
  };
  try {
    const Database file = open();
    if (file.integer("PRAGMA application_id") != session_schema::application_id) {
      throw bad_input(fmt::format("{} is an SQLite database, but not a Copyscope session.", name));
    }
    if (const std::int64_t format = file.integer("PRAGMA user_version");
        format > session_schema::format_version) {
      throw bad_input(fmt::format(
          "{} has session format {}, and this Copyscope reads up to format {}. Update Copyscope to open it.",
          name, format, session_schema::format_version));
    }
    return SessionReader(file, task).read();
  } catch (const DatabaseError& error) {
    throw damaged(error);
  } catch (const nlohmann::json::exception& error) {
    throw damaged(error);
  }
}

}  // namespace

Session load_session(const std::filesystem::path& path, const Task& task) {
  return open_and_read(read_file_start(path, sqlite_magic.size()), path.string(), task,
                       [&] { return Database::open_untrusted(path); });
}

Session load_session_bytes(std::string_view bytes, std::string_view name) {
  return open_and_read(bytes, name, {}, [&] { return Database::open_untrusted_bytes(bytes); });
}

bool has_session_header(std::string_view start) {
  constexpr std::size_t application_id_at = 68;
  return start.starts_with(sqlite_magic) &&
         start.substr(std::min(start.size(), application_id_at)).starts_with("CSCP");
}

}  // namespace copyscope
