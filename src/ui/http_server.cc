#include "ui/http_server.h"

#include <thread>

#include <httplib.h>

namespace millrace::ui {

struct HttpServer::Listener {
  httplib::Server server;
  std::jthread thread;
};

HttpServer::HttpServer(std::function<Response(const Request&)> answer)
    : listener_(std::make_unique<Listener>()) {
  httplib::Server& server = listener_->server;
  server.new_task_queue = [] { return new httplib::ThreadPool(/*n=*/4, /*max_n=*/32, /*mqr=*/64); };
  // The library would also set SO_REUSEPORT, and two jobs would share a port without knowing.
  server.set_socket_options([](int socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  // A job that is ending waits for its connections, so none may idle for long.
  server.set_keep_alive_max_count(1).set_keep_alive_timeout(2);
  server.set_read_timeout(2).set_write_timeout(2).set_payload_max_length(0);
  server.set_default_headers({
      {"Cache-Control", "no-store"},
      {"Content-Security-Policy",
       "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
       "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
       "require-trusted-types-for 'script'"},
      {"Cross-Origin-Resource-Policy", "same-origin"},
      {"X-Content-Type-Options", "nosniff"},
  });
  server.set_pre_routing_handler(
      [answer = std::move(answer)](const httplib::Request& request, httplib::Response& response) {
        Response made = answer({.method = request.method,
                                .path = request.path,
                                .of = request.get_param_value("of"),
                                .host = request.get_header_value("Host"),
                                .authorization = request.get_header_value("Authorization")});
        response.status = made.status;
        response.set_content(std::move(made.body), made.type);
        if (made.status == 401) response.set_header("WWW-Authenticate", "Basic realm=\"Millrace\"");
        if (made.status == 405) response.set_header("Allow", "GET, HEAD");
        return httplib::Server::HandlerResponse::Handled;
      });
}

HttpServer::~HttpServer() { listener_->server.stop(); }

int HttpServer::listen(const std::string& host, int port) {
  httplib::Server& server = listener_->server;
  // After a failure, the library refuses to bind again until it has been stopped.
  server.stop();
  const int bound = port == 0 ? server.bind_to_any_port(host, AI_NUMERICHOST)
                    : server.bind_to_port(host, port, AI_NUMERICHOST) ? port
                                                                      : 0;
  if (bound <= 0) return 0;
  listener_->thread = std::jthread([&server] { server.listen_after_bind(); });
  server.wait_until_ready();
  return bound;
}

}  // namespace millrace::ui
