#pragma once

#include <filesystem>
#include <string>

#include <muster/bench/load_test/termination_signals.hpp>

namespace muster::bench {

/// A temporary directory that is removed on destruction. Termination signals are
/// blocked while it exists, so that they terminate the program only after the removal.
class temporary_directory {
 public:
  temporary_directory();
  ~temporary_directory();
  temporary_directory(const temporary_directory&) = delete;
  temporary_directory& operator=(const temporary_directory&) = delete;

  [[nodiscard]] std::filesystem::path operator/(const std::string& name) const {
    return path_ / name;
  }

 private:
  termination_signal_blocker signal_blocker_;
  std::filesystem::path path_;
};

}  // namespace muster::bench
