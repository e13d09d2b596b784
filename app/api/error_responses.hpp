#pragma once

#include <string>
#include <string_view>

#include <muster/app/http/http_types.hpp>
#include <muster/messages/wire/error.hpp>

namespace muster::api {

/// Returns a response with the protocol's JSON error body.
http::response make_error_response(unsigned status, std::string_view code, std::string_view message,
                                   std::string_view field = {});

http::response make_error_response(const wire::decode_error& error);
http::response make_not_found_response();
http::response make_method_not_allowed_response(const std::string& allowed_methods);

}  // namespace muster::api
