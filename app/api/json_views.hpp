#pragma once

// JSON serializers for the admin API's responses. Timestamps are written as ages in seconds.

#include <string>
#include <vector>

#include <muster/messages/settings.hpp>
#include <muster/messages/stats.hpp>

namespace muster::api {

std::string to_json(const universe_stats& stats);
std::string to_json(const timeline& history, time_point now);
std::string to_json(const override_set& overrides);
std::string to_json(const std::vector<universe_settings>& universes);

}  // namespace muster::api
