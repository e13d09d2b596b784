#include <muster/app/dashboard/assets.hpp>

#include <algorithm>

#include "page_files.hpp"

namespace muster::dashboard {

std::optional<asset> find_asset(std::string_view path) {
  if (path == "/dashboard" || path == "/dashboard/") path = "/dashboard/index.html";
  const auto* it = std::ranges::find(page_files, path, &page_file::path);
  if (it == page_files.end()) return std::nullopt;
  return asset{.content_type = it->content_type, .bytes = it->bytes};
}

}  // namespace muster::dashboard
