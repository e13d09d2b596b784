#pragma once

#include <cstddef>

#include <sys/resource.h>

namespace muster {

/// Returns this process's soft and hard limits on open file descriptors.
inline rlimit get_descriptor_limits() {
  rlimit descriptor_limits{};
  getrlimit(RLIMIT_NOFILE, &descriptor_limits);
  return descriptor_limits;
}

/// Raises this process's soft limit on open file descriptors to the hard limit. Returns the
/// resulting soft limit, which is unchanged if the kernel refuses.
inline std::size_t raise_descriptor_limit() {
  const rlimit current = get_descriptor_limits();
  const rlimit raised{.rlim_cur = current.rlim_max, .rlim_max = current.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : current.rlim_cur;
}

}  // namespace muster
