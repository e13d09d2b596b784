#include <muster/bench/game/search_param_generator.hpp>

#include <algorithm>

#include <boost/container_hash/hash.hpp>

#include <muster/bench/platform/indices.hpp>

namespace muster::bench {
namespace {

enum search_param_stream : std::size_t {
  has_data_stream,
  has_avoid_stream,
  avoided_player_stream,
  roles_stream,
  first_attribute_stream
};

}  // namespace

std::uint64_t search_param_generator::generate_value(std::size_t player_index,
                                                     std::size_t stream_index,
                                                     std::uint64_t bound) const {
  std::size_t hash = config_.seed;
  boost::hash_combine(hash, player_index);
  boost::hash_combine(hash, stream_index);
  return hash % bound;
}

void search_param_generator::fill_member_params(std::size_t player_index,
                                                ticket_member& member) const {
  member.data = generate_player_data(player_index);
  // Avoid one of the previous 8 players, who is likely to be in the queue still.
  if (player_index > 0 &&
      static_cast<double>(generate_value(player_index, has_avoid_stream, 1'000)) <
          1'000 * config_.model.player_avoids)
    member.avoid = {make_user_id(player_index - 1 -
                                     generate_value(player_index, avoided_player_stream,
                                                    std::min<std::size_t>(player_index, 8)),
                                 config_.batch_index)};

  if (config_.get_queue().roles.empty()) return;
  std::uint64_t role_bits = generate_value(player_index, roles_stream, 256);
  for (const role_rule& role : config_.get_queue().roles.front()) {
    if (role_bits % 2 == 1) member.roles.push_back(role.name);
    role_bits /= 2;
  }
}

attributes search_param_generator::generate_attributes(std::size_t leader_index) const {
  attributes requested;
  std::size_t stream_index = first_attribute_stream;
  for (const attribute_rule& rule : config_.get_queue().attribute_rules) {
    const std::uint64_t choice = generate_value(leader_index, stream_index++, 8);
    if (choice == 0) continue;
    auto& values = requested[rule.name];
    if (rule.kind == attribute_rule::test::equal) {
      values = {choice < 6 ? "a" : "b"};
      continue;
    }
    for (const unsigned bit : {0U, 1U, 2U})
      if ((choice >> bit) % 2 == 1) values.emplace_back(1, static_cast<char>('a' + bit));
  }
  return requested;
}

std::string search_param_generator::generate_player_data(std::size_t player_index) const {
  if (static_cast<double>(generate_value(player_index, has_data_stream, 1'000)) >=
      1'000 * config_.model.player_data)
    return {};
  return R"({"Loadout":)" + std::to_string(player_index) + "}";
}

}  // namespace muster::bench
