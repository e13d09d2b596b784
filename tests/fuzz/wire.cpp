// Any input either throws a `decode_error`, or yields a value that survives an encode and decode
// round trip.

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include <muster/messages/wire/link.hpp>
#include <muster/messages/wire/record.hpp>

namespace {

void check_round_trip(std::string_view text, const auto& decode, const auto& encode) {
  std::string encoded;
  try {
    encoded = encode(decode(text));
  } catch (const muster::wire::decode_error& error) {
    // The error is sent to the client, so it must be valid JSON for any input.
    encoded = muster::wire::encode_error("unavailable", error.what(), error.get_field());
    static_cast<void>(muster::wire::decode_reply(muster::wire::request_kind::poll, encoded));
    return;
  }
  if (encode(decode(encoded)) != encoded)
    throw std::logic_error{"the round trip changed the value: " + encoded};
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace muster::wire;
  const std::string_view text{reinterpret_cast<const char*>(bytes), size};
  for (const auto kind : {request_kind::open, request_kind::poll, request_kind::events}) {
    check_round_trip(
        text, [kind](std::string_view body) { return decode_request(kind, body); }, encode_request);
  }
  check_round_trip(text, decode_record, encode_record);
  return 0;
}
