#include <muster/app/api/error_responses.hpp>

#include <muster/messages/wire/link.hpp>

namespace muster::api {

http::response make_error_response(unsigned status, std::string_view code, std::string_view message,
                                   std::string_view field) {
  return {.status = status, .body = wire::encode_error(code, message, field)};
}

http::response make_error_response(const wire::decode_error& error) {
  return make_error_response(400, wire::to_string(error.get_code()), error.what(),
                             error.get_field());
}

http::response make_not_found_response() {
  return make_error_response(404, "not_found", "there is nothing at this path");
}

http::response make_method_not_allowed_response(const std::string& allowed_methods) {
  http::response result =
      make_error_response(405, "method_not_allowed", "this path allows only " + allowed_methods);
  result.headers.emplace_back("Allow", allowed_methods);
  return result;
}

}  // namespace muster::api
