#include <optional>

#include <sched.h>

// A Stager with its ring, and a stream for its transfers.
class StreamStager : StagerLink {
 public:
  // With 0 threads it chooses how many. On one core it then leaves the copies to the driver, which is as
  // fast.
  StreamStager(int threads, long slot)
      : settings_{threads > 0 ? threads : usual_threads(), slot},
        stager_(settings_),
        is_left_to_driver_(threads == 0 && settings_.threads == 1) {
    CHECK(cudaMallocHost(&ring_, settings_.ring_bytes()));
    CHECK(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    for (cudaEvent_t& each : ended_) CHECK(cudaEventCreateWithFlags(&each, cudaEventDisableTiming));
  }

  void upload(char* device, char* host, long bytes) { copy(device, host, bytes, true); }
  void download(char* host, char* device, long bytes) { copy(device, host, bytes, false); }

 private:
  static int usual_threads() {
    cpu_set_t cores = {};
    sched_getaffinity(0, sizeof cores, &cores);
    return staging_threads_for(CPU_COUNT(&cores));
  }

  void copy(char* device, char* host, long bytes, bool is_upload) {
    if (is_left_to_driver_) {
      CHECK(cudaMemcpyAsync(is_upload ? device : host, is_upload ? host : device, bytes, cudaMemcpyDefault,
                            stream_));
      CHECK(cudaStreamSynchronize(stream_));
      return;
    }
    device_ = device;
    is_upload_ = is_upload;
    stager_.copy(*this, ring_, host, bytes, is_upload);
  }

  void start(int transfer, char* pinned, long device_offset, long bytes) override {
    char* device = device_ + device_offset;
    CHECK(is_upload_ ? cudaMemcpyAsync(device, pinned, bytes, cudaMemcpyHostToDevice, stream_)
                     : cudaMemcpyAsync(pinned, device, bytes, cudaMemcpyDeviceToHost, stream_));
    CHECK(cudaEventRecord(ended_[transfer], stream_));
  }

  bool has_ended(int transfer) override {
    const cudaError_t status = cudaEventQuery(ended_[transfer]);
    if (status != cudaErrorNotReady) CHECK(status);
    return status == cudaSuccess;
  }

  StagerSettings settings_;
  Stager stager_;
  bool is_left_to_driver_;
  char* ring_ = nullptr;
  cudaStream_t stream_ = nullptr;
  cudaEvent_t ended_[most_transfers] = {};
  char* device_ = nullptr;
  bool is_upload_ = false;
};
