#include "profiling/formats/nsight_identity.h"

#include <array>
#include <charconv>
#include <sstream>

#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// The 32 lower-case hex digits of a UUID such as "GPU-110BC05B-778a-…". Empty if the text is no UUID, or all
/// zeros.
std::string uuid_digits(std::string_view text) {
  constexpr std::size_t length = 32;
  std::string digits = lower(trim(text));
  if (digits.starts_with("gpu-") || digits.starts_with("mig-")) digits.erase(0, 4);
  std::erase(digits, '-');
  const bool is_uuid =
      digits.size() == length && digits.find_first_not_of("0123456789abcdef") == std::string::npos;
  return is_uuid && digits != std::string(length, '0') ? digits : "";
}

/// The rank that a launcher put in the environment of the program which nsys started.
class LaunchersRank {
 public:
  /// Takes a variable as RANK=3 or RANK="3".
  void look_at(std::string variable) {
    std::erase(variable, '"');
    const std::size_t equals = variable.find('=');
    const auto* name = std::ranges::find(names, std::string_view(variable).substr(0, equals));
    if (equals == std::string::npos || name >= best_) return;
    const char* const end = variable.data() + variable.size();
    std::uint32_t rank = 0;
    if (const auto [stop, error] = std::from_chars(variable.data() + equals + 1, end, rank);
        error != std::errc() || stop != end)
      return;
    best_ = name;
    rank_ = rank;
  }

  std::optional<std::uint32_t> rank() const { return rank_; }

 private:
  /// A launcher that runs under another comes before it, as torchrun does under Slurm.
  static constexpr std::array<std::string_view, 5> names{"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK",
                                                         "PMIX_RANK", "SLURM_PROCID"};

  const std::string_view* best_ = names.end();
  std::optional<std::uint32_t> rank_;
};

void identify_nsight_gpus(ProfilerTables& tables, const std::set<std::uint32_t>& processes,
                          const std::string& machine, Import& import) {
  struct Gpu {
    std::string name;
    std::string identity;
  };
  std::map<std::int64_t, Gpu> gpus;
  std::multimap<std::uint32_t, std::string> by_ordinal;
  tables.each("TARGET_INFO_GPU", {"id", "name", "cuDevice", "asyncEngines", "uuid", "busLocation"},
              [&](const Statement& row) {
                import.note_copy_engines(row.integer(3));
                Gpu& gpu = gpus[row.integer(0)] = {row.text(1), uuid_digits(row.text(4))};
                if (gpu.identity.empty() && !machine.empty() && !row.text(5).empty())
                  gpu.identity = machine + ' ' + lower(row.text(5));
                const auto ordinal = row.optional_integer(2);
                if (ordinal >= 0 || (!ordinal && row.integer(0) == 0))
                  import.builder.name_device(ordinal.value_or(0), gpu.name);
                if (ordinal >= 0) by_ordinal.emplace(*ordinal, gpu.identity);
              });
  // CUDA_VISIBLE_DEVICES lets each process number the GPUs in its own way.
  std::set<std::uint32_t> with_own_numbers;
  tables.each("TARGET_INFO_CUDA_DEVICE", {"gpuId", "cudaId", "pid", "uuid"}, [&](const Statement& row) {
    const Gpu& gpu = gpus[row.integer(0)];
    if (!gpu.name.empty()) import.builder.name_device(number_in(row, 1), gpu.name);
    const Place place{.process = number_in(row, 2), .device = number_in(row, 1)};
    if (!processes.contains(place.process) || place.device == none) return;
    with_own_numbers.insert(place.process);
    // A MIG instance has a UUID of its own.
    const std::string own = uuid_digits(row.text(3));
    import.builder.identify(place, own.empty() ? gpu.identity : own);
  });
  // Older exports have only the numbers that nsys saw. Of several processes, each may have seen others.
  if (processes.size() != 1 || !with_own_numbers.empty()) return;
  for (const auto& [ordinal, identity] : by_ordinal) {
    if (by_ordinal.count(ordinal) == 1 && ordinal != none)
      import.builder.identify({.process = *processes.begin(), .device = ordinal}, identity);
  }
}

}  // namespace

void read_nsight_identities(ProfilerTables& tables, const std::set<std::uint32_t>& processes,
                            Import& import) {
  std::string machine;
  LaunchersRank launcher;
  tables.each("TARGET_INFO_SYSTEM_ENV", {"name", "value"}, [&](const Statement& row) {
    if (same_name(row.text(0), "Hostname")) machine = row.text(1);
    if (row.text(0) != "DeviceEnvironment") return;
    std::istringstream variables(row.text(1));
    for (std::string variable; std::getline(variables, variable, ';');) launcher.look_at(variable);
  });
  tables.each("META_DATA_CAPTURE", {"name", "value"}, [&](const Statement& row) {
    if (row.text(0).ends_with(":ENVIRONMENT_VARIABLE")) launcher.look_at(row.text(1));
  });
  for (const std::uint32_t process : processes) import.builder.identify({.process = process}, machine);
  identify_nsight_gpus(tables, processes, machine, import);

  // Where nsys started several workers, its own environment says which node this is, and not their ranks.
  if (launcher.rank() && processes.size() == 1)
    import.builder.name_host(*processes.begin(), none, rank_name(*launcher.rank()));
  tables.each("MPI_RANKS", {"globalTid", "rank"}, [&](const Statement& row) {
    import.builder.name_host(nsight_process(row.integer(0)), none, rank_name(row.integer(1)));
  });
}

}  // namespace copyscope
