#pragma once

// Extensions of the link protocol. A link uses those that both the connector and the backend know.

#include <cstdint>
#include <initializer_list>
#include <utility>

namespace muster {

enum class link_feature {
  presence,             ///< `player_joined::loading` and `player_loaded`.
  ping,                 ///< `ping` and `poll_commands::due_events`.
  seat_revocation,      ///< `seat_revoked`.
  returns,              ///< `player_returned` and `resume_search`.
  force_public_server,  ///< `server_kind::force_public`.
  moderation,           ///< `server_closing::moderation`.
  lenient_decoding,     ///< `lenient` in requests, and `rejected_events` in replies.
};

class feature_set {
 public:
  constexpr feature_set() = default;
  constexpr feature_set(std::initializer_list<link_feature> features) {
    for (const link_feature feature : features) insert(feature);
  }

  constexpr void insert(link_feature feature) { bits_ |= to_bit(feature); }
  [[nodiscard]] constexpr bool contains(link_feature feature) const {
    return (bits_ & to_bit(feature)) != 0;
  }

  friend bool operator==(const feature_set&, const feature_set&) = default;

 private:
  static constexpr std::uint32_t to_bit(link_feature feature) {
    return 1U << static_cast<unsigned>(std::to_underlying(feature));
  }

  std::uint32_t bits_ = 0;
};

inline constexpr feature_set all_link_features{link_feature::presence,
                                               link_feature::ping,
                                               link_feature::seat_revocation,
                                               link_feature::returns,
                                               link_feature::force_public_server,
                                               link_feature::moderation,
                                               link_feature::lenient_decoding};

}  // namespace muster
