#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include <arpa/inet.h>
#include <sys/socket.h>

#include <muster/app/http/server.hpp>
#include <muster/app/process/files.hpp>

namespace muster::testing {

struct raw_response {
  int status = 0;  ///< 0 if the server closed the connection without responding.
  std::string head;
  std::string body;

  [[nodiscard]] bool has_header(const std::string& header) const {
    return head.contains("\r\n" + header + "\r\n");
  }
};

/// A blocking TCP client for a server on loopback. Unlike an HTTP library, it can send malformed or
/// partial requests.
class raw_client {
 public:
  explicit raw_client(const http::server& server) {
    const std::string server_address = server.get_address();
    sockaddr_in address{.sin_family = AF_INET};
    address.sin_port = htons(
        static_cast<std::uint16_t>(std::stoi(server_address.substr(server_address.find(':') + 1))));
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (::connect(socket_.get_fd(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0)
      throw std::runtime_error{"cannot connect"};
  }

  /// Returns false if the server has closed the connection.
  bool send_bytes(std::string_view bytes) {
    return ::send(socket_.get_fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
  }

  raw_response receive_head() {
    while (!receive_buffer_.contains("\r\n\r\n"))
      if (!read_more()) return {};
    const std::string head = consume_bytes(receive_buffer_.find("\r\n\r\n") + 4);
    return {.status = std::stoi(head.substr(head.find(' '))), .head = head};
  }

  raw_response receive_response() {
    raw_response response = receive_head();
    constexpr std::string_view length_header = "Content-Length: ";
    const std::size_t header_index = response.head.find(length_header);
    if (header_index == std::string::npos) return response;
    const std::size_t length =
        std::stoul(response.head.substr(header_index + length_header.size()));
    while (receive_buffer_.size() < length)
      if (!read_more()) return {};
    response.body = consume_bytes(length);
    return response;
  }

  raw_response send_request(std::string_view request) {
    send_bytes(request);
    return receive_response();
  }

  /// Blocks until data arrives or the server closes the connection.
  bool is_closed() { return receive_buffer_.empty() && !read_more(); }

 private:
  bool read_more() {
    std::array<char, 16'384> bytes{};
    const auto byte_count = ::recv(socket_.get_fd(), bytes.data(), bytes.size(), 0);
    if (byte_count > 0) receive_buffer_.append(bytes.data(), static_cast<std::size_t>(byte_count));
    return byte_count > 0;
  }

  std::string consume_bytes(std::size_t byte_count) {
    std::string consumed = receive_buffer_.substr(0, byte_count);
    receive_buffer_.erase(0, byte_count);
    return consumed;
  }

  file_descriptor socket_{::socket(AF_INET, SOCK_STREAM, 0), "a socket"};
  std::string receive_buffer_;
};

}  // namespace muster::testing
