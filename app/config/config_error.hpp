#pragma once

#include <stdexcept>

namespace muster {

/// Reports an invalid config. `what()` has the user-facing form "FILE:LINE: reason".
class config_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace muster
