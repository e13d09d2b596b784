#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <boost/container/small_vector.hpp>

#include <muster/messages/ids.hpp>

namespace muster::bench {

/// Index of a simulated server, assigned from 0 in creation order and never reused.
enum class server_index : std::uint32_t {};

constexpr std::size_t to_index(server_index server) {
  return static_cast<std::size_t>(server);
}

/// User id of the player at index 0. It has ten digits, like a real Roblox user id.
inline constexpr std::int64_t first_user_id = 1'000'000'000;

/// Size of the user id range of each batch of players in an endless run.
inline constexpr std::size_t user_ids_per_batch = 10'000'000;

constexpr user_id make_user_id(std::size_t player_index, std::size_t batch_index = 0) {
  return user_id{first_user_id +
                 static_cast<std::int64_t>(batch_index * user_ids_per_batch + player_index)};
}

constexpr std::size_t to_index(user_id user) {
  return static_cast<std::size_t>(std::to_underlying(user) - first_user_id) % user_ids_per_batch;
}

/// A vector that stores one element without allocating.
template <class Value>
using small_vector = boost::container::small_vector<Value, 1>;

}  // namespace muster::bench
