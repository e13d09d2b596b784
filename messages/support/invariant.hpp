#pragma once

// Checks for conditions that only a bug can violate. Unlike `assert`, they run in every build, and
// they throw: the actor that hits one fails or recovers, and the process keeps serving.

#include <format>
#include <source_location>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace muster {

class invariant_error : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_invariant_error(
    std::string_view expectation, std::source_location location) {
  const std::string_view path = location.file_name();
  throw invariant_error{std::format("invariant violated at {}:{}: {}",
                                    path.substr(path.rfind('/') + 1), location.line(),
                                    expectation)};
}

/// Throws `invariant_error` unless `condition` holds. `expectation` states what should be true.
inline void check_invariant(bool condition, std::string_view expectation,
                            std::source_location location = std::source_location::current()) {
  if (!condition) [[unlikely]]
    throw_invariant_error(expectation, location);
}

/// Returns the iterator to `key`, which `container` must hold.
template <class Container>
[[nodiscard]] auto find_existing(Container& container, const typename Container::key_type& key,
                                 std::source_location location = std::source_location::current()) {
  const auto it = container.find(key);
  check_invariant(it != container.end(), "the container holds the key", location);
  return it;
}

/// Removes `key`, which `map` must hold, and returns its value.
template <class Map>
Map::mapped_type extract_existing(Map& map, const typename Map::key_type& key,
                                  std::source_location location = std::source_location::current()) {
  const auto it = find_existing(map, key, location);
  auto value = std::move(it->second);
  map.erase(it);
  return value;
}

}  // namespace muster
