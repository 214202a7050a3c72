#pragma once

#include <functional>
#include <memory>
#include <string>

namespace millrace::ui {

struct Request {
  std::string method;
  std::string path;
  /// The query parameter `of`, which is all that any path takes.
  std::string of;
  std::string host;
  std::string authorization;
};

struct Response {
  int status = 200;
  std::string body;
  std::string type = "text/plain; charset=utf-8";
};

/// Answers each request on a thread of a small pool, and reads no request's body.
class HttpServer {
 public:
  explicit HttpServer(std::function<Response(const Request&)> answer);
  ~HttpServer();

  /// Starts serving and returns the port, or else returns 0 and sets errno. Port 0 is any.
  int listen(const std::string& host, int port);

 private:
  struct Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace millrace::ui
