#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace millrace {

/// Takes the pieces of an answer, each whole and in order.
using AnswerSink = std::function<void(std::string_view piece)>;

/// Answers requests on a Unix socket that only this user can reach. The path may be of any length.
class LocalServer {
 public:
  /// Each request runs on a thread of its own. `send` throws JobError if the client has gone.
  /// Whatever the handler throws is thrown again in the client.
  using Handler = std::function<void(std::string_view request, const AnswerSink& send)>;

  /// Replaces any socket at `path`, so hold the lock on whatever it speaks for. Throws JobError.
  LocalServer(std::string path, Handler handler);
  /// Removes the socket and waits for the handlers, cutting off clients that have stopped reading.
  ~LocalServer();

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

/// Sends one request and waits for all of the answer. Returns false if no server took it. Throws
/// the handler's PipelineError, or else a JobError if the handler or the connection failed.
bool ask_local_server(const std::string& path, std::string_view request, const AnswerSink& receive);

}  // namespace millrace
