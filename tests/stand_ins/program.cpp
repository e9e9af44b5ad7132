// A program that starts the recorder as CUDA's driver would, and then works on the stand-in for CUPTI.
// Usage: stand-in-program SCENE
#include <array>
#include <bit>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <iostream>
#include <map>
#include <thread>

#include <dlfcn.h>
#include <nvtx3/nvToolsExtCudaRt.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#if __has_include(<nvtx3/nvToolsExtPayload.h>)
#include <nvtx3/nvToolsExtPayload.h>
#endif

#include "tests/stand_ins/cupti.h"

namespace {

using namespace std::chrono_literals;

void start_cuda() {
  void* recorder = dlopen(std::getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
  reinterpret_cast<int (*)()>(dlsym(recorder, "InitializeInjection"))();
  stand_in::finish_start();
}

/// One upload at once, and two in a range that starts half a second later.
void ranges() {
  stand_in::upload();
  std::this_thread::sleep_for(500ms);
  nvtxRangePushA("step");
  stand_in::upload();
  stand_in::upload();
  std::this_thread::sleep_for(1ms);
  nvtxRangePop();
}

void payloads() {
  nvtxNameCudaStreamA(nullptr, "loader");
#ifdef NVTX3EXT_CBID_nvtxRangePushPayload
  struct Batch {
    std::uint8_t number;
    const char* message;
  };
  std::array<nvtxPayloadSchemaEntry_t, 3> entries{};
  entries[0].type = NVTX_PAYLOAD_ENTRY_TYPE_UINT8;
  entries[1].type = NVTX_PAYLOAD_ENTRY_TYPE_CSTRING;
  entries[1].flags = NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE | NVTX_PAYLOAD_ENTRY_FLAG_POINTER;
  nvtxPayloadSchemaAttr_t schema{};
  schema.fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES;
  schema.entries = entries.data();
  const Batch batch{1, "batch"};
  const nvtxPayloadData_t payload{nvtxPayloadSchemaRegister(nullptr, &schema), sizeof batch, &batch};

  nvtxRangePushA("outer");
  nvtxRangePushPayload(nullptr, &payload, 1);
  nvtxRangePop();
  std::cout << "payloads\n";
#endif
  stand_in::upload();
  std::this_thread::sleep_for(1ms);
  nvtxRangePop();
}

/// Ten uploads are made while no file can be opened. With `recovers`, files can be opened again before the
/// end.
void without_descriptors(bool recovers) {
  stand_in::upload();
  std::this_thread::sleep_for(600ms);
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none{0, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &none);
  for (int i = 0; i < 10; ++i) stand_in::upload();
  std::this_thread::sleep_for(600ms);
  if (recovers) setrlimit(RLIMIT_NOFILE, &usual);
}

void own_profiler() {
  stand_in::upload();
  stand_in::give_records_to_another_profiler();
  stand_in::synchronize();
  std::this_thread::sleep_for(2s);
}

void managed() {
  stand_in::allocate_managed();
  stand_in::upload();
  stand_in::migrate_between_gpus();
}

/// The parent makes two uploads. Its child makes enough calls to fill a block of the spool.
void forks() {
  stand_in::upload();
  if (fork() == 0) {
    for (int i = 0; i < 3000; ++i) stand_in::upload();
    _exit(0);
  }
  wait(nullptr);
  stand_in::upload();
}

/// No stack this large can be mapped, so no thread can be started.
void ranges_without_threads() {
  pthread_attr_t attributes{};
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{1} << 60U);
  pthread_setattr_default_np(&attributes);
  nvtxRangePushA("first");
  nvtxRangePushA("second");
  std::cout << "ran on";
}

/// Makes a graph, and launches it until a window of its nodes is due.
CUgraphExec often_launched_graph() {
  // The recorder asks the driver for a graph's nodes.
  const std::filesystem::path programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  dlopen((programs / "../stand-ins/recorded/libcuda.so.1").c_str(), RTLD_NOW);
  auto* const graph = std::bit_cast<CUgraphExec>(std::uintptr_t{1});
  stand_in::make_graph(graph, [] {});
  for (int i = 0; i < 200; ++i) stand_in::launch_graph(graph);
  return graph;
}

/// The pause is longer than the quiet while that comes before a window.
char launch_after_pause(CUgraphExec graph) {
  std::this_thread::sleep_for(30ms);
  return stand_in::launch_graph(graph);
}

void graph_window() {
  CUgraphExec graph = often_launched_graph();
  for (int i = 0; i < 6; ++i) std::cout << launch_after_pause(graph);
}

/// One thread launches the rest of a window while another makes a graph. Prints how that one is traced.
void graph_made_in_window() {
  CUgraphExec first = often_launched_graph();
  for (int i = 0; i < 6; ++i) {
    if (launch_after_pause(first) != 'w') break;
  }
  auto* const second = std::bit_cast<CUgraphExec>(std::uintptr_t{2});
  stand_in::make_graph(second, [first] {
    for (int i = 0; i < 2; ++i) std::thread(stand_in::launch_graph, first).join();
  });
  std::cout << stand_in::launch_graph(second);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, std::function<void()>> scenes{
      {"ranges", ranges},
      {"payloads", payloads},
      {"managed", managed},
      {"fork", forks},
      {"graph-window", graph_window},
      {"graph-made-in-window", graph_made_in_window},
      {"own-profiler", own_profiler},
      {"no-descriptors", [] { without_descriptors(false); }},
      {"descriptors-return", [] { without_descriptors(true); }},
      {"events", [] { std::cout << stand_in::records_events() << stand_in::times_events(); }}};
  const std::string scene = argc > 1 ? argv[1] : "";
  if (scene == "no-threads") {
    ranges_without_threads();
    return 0;
  }
  nvtxRangePushA("before CUDA");
  start_cuda();
  nvtxRangePop();
  scenes.at(scene)();
} catch (const std::exception& error) {
  std::cerr << "Usage: stand-in-program SCENE. " << error.what() << '\n';
  return 2;
}
