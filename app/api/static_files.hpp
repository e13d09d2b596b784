#pragma once

#include <muster/app/http/http_types.hpp>

namespace muster::api {

/// Serves the dashboard's static files, and redirects `/` to `/dashboard`. The files contain no
/// game data, so no API key is required.
http::response serve_static_file(const http::request_head& head);

}  // namespace muster::api
