#include <muster/app/http/gzip.hpp>

#include <array>
#include <memory>
#include <new>

#include <zlib.h>

namespace muster::http {

std::expected<std::string, std::string> decompress_gzip(std::string_view compressed,
                                                        std::size_t max_bytes) {
  constexpr int gzip_window_bits = MAX_WBITS + 16;  // Adding 16 selects the gzip format.
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(compressed.data()),
                  .avail_in = static_cast<uInt>(compressed.size())};
  if (inflateInit2(&stream, gzip_window_bits) != Z_OK) throw std::bad_alloc{};
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> stream_guard{&stream, inflateEnd};

  std::string result;
  std::array<char, 16'384> buffer{};
  while (result.size() <= max_bytes) {
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = buffer.size();
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status == Z_BUF_ERROR) return std::unexpected{"unexpected end of data"};
    if (status != Z_OK && status != Z_STREAM_END)
      return std::unexpected{stream.msg != nullptr ? stream.msg : zError(status)};
    result.append(buffer.data(), buffer.size() - stream.avail_out);
    if (status != Z_STREAM_END) continue;
    if (stream.avail_in == 0) break;
    inflateReset(&stream);
  }
  return result;
}

}  // namespace muster::http
