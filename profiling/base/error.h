#pragma once

#include <stdexcept>
#include <string>

namespace copyscope {

/// Why a command gave up. The values are the exit codes of `copyscope`.
enum class Failure { RunFailed = 1, BadInput = 2, DeviceUnavailable = 3 };

/// An error for the user: its message says what failed, why, and what to do.
class Error : public std::runtime_error {
 public:
  Error(Failure failure, const std::string& message) : std::runtime_error(message), failure_(failure) {}
  Failure failure() const { return failure_; }

 private:
  Failure failure_;
};

inline Error bad_input(const std::string& message) {
  return Error(Failure::BadInput, message);
}

inline Error run_failed(const std::string& message) {
  return Error(Failure::RunFailed, message);
}

/// Input that is too large as a whole, so leaving out one file of it would not be right.
class LimitPassed : public Error {
 public:
  explicit LimitPassed(const std::string& message) : Error(Failure::BadInput, message) {}
};

/// Thrown out of long work whose stop token was triggered.
class Stopped : public std::exception {
 public:
  const char* what() const noexcept override { return "stopped"; }
};

}  // namespace copyscope
