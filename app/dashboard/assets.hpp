#pragma once

#include <optional>
#include <string_view>

namespace muster::dashboard {

/// A static file of the dashboard, embedded in the executable.
struct asset {
  std::string_view content_type;
  std::string_view bytes;
};

/// Looks up an asset by URL `path`. `/dashboard` is the index page; the other files are under
/// `/dashboard/`.
std::optional<asset> find_asset(std::string_view path);

}  // namespace muster::dashboard
