#include "host/local_socket.h"

#include <array>
#include <atomic>
#include <cstdint>
#include <list>
#include <optional>
#include <system_error>
#include <thread>

#include <arrow/util/io_util.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/text.h"
#include "host/disk.h"
#include "millrace/bytes.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

using arrow::internal::FileDescriptor;

/// A frame is one of these, a 32-bit length, and that many bytes.
enum class Tag : std::uint8_t { request, accepted, piece, done, pipeline_error, job_error };

struct Frame {
  Tag tag;
  std::string bytes;
};

/// How often a server that is waiting for a client looks whether it should stop.
constexpr timeval kPatience{.tv_sec = 1, .tv_usec = 0};

void check(bool succeeded, std::string_view verb, const std::string& path) {
  if (succeeded) return;
  throw JobError(message("cannot {} {}: {}.", verb, path, std::generic_category().message(errno)));
}

FileDescriptor new_socket() {
  return FileDescriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
}

/// An address holds only about 100 bytes, so it names the path through an open descriptor.
int call_at(const auto& call, int socket, const FileDescriptor& place, std::string_view rest) {
  sockaddr_un address{.sun_family = AF_UNIX};
  message("/proc/self/fd/{}{}", place.fd(), rest)
      .copy(address.sun_path, sizeof address.sun_path - 1);
  return call(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

class Connection {
 public:
  explicit Connection(FileDescriptor socket, const std::atomic<bool>* stopping = nullptr)
      : socket_(std::move(socket)), stopping_(stopping) {
    if (stopping == nullptr) return;
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
      setsockopt(socket_.fd(), SOL_SOCKET, option, &kPatience, sizeof kPatience);
    }
  }

  bool is_same_user() const {
    ucred peer{};
    socklen_t size = sizeof peer;
    return getsockopt(socket_.fd(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == geteuid();
  }

  bool send(Tag tag, std::string_view bytes = {}) const {
    std::string head;
    ByteWriter(head).fixed(tag);
    ByteWriter(head).fixed(static_cast<std::uint32_t>(bytes.size()));
    const auto put = [&](const char* data, std::size_t size) {
      return ::send(socket_.fd(), data, size, MSG_NOSIGNAL);
    };
    return transfer(head, put) && transfer(bytes, put);
  }

  std::optional<Frame> receive() const {
    const auto get = [&](char* data, std::size_t size) {
      return recv(socket_.fd(), data, size, 0);
    };
    std::array<char, sizeof(Tag) + sizeof(std::uint32_t)> head;
    if (!transfer(head, get)) return std::nullopt;
    ByteReader reader({head.data(), head.size()});
    Frame frame{reader.fixed<Tag>(), std::string(reader.fixed<std::uint32_t>(), '\0')};
    if (!transfer(frame.bytes, get)) return std::nullopt;
    return frame;
  }

 private:
  bool transfer(auto& bytes, const auto& move_some) const {
    for (std::size_t moved = 0; moved < bytes.size();) {
      const ssize_t count = move_some(bytes.data() + moved, bytes.size() - moved);
      if (count > 0) {
        moved += count;
      } else if (count == 0 || !worth_retrying(errno)) {
        return false;
      }
    }
    return true;
  }

  bool worth_retrying(int error) const {
    return error == EINTR || (error == EAGAIN && stopping_ != nullptr && !*stopping_);
  }

  FileDescriptor socket_;
  const std::atomic<bool>* stopping_;
};

}  // namespace

class LocalServer::Listener {
 public:
  Listener(std::string path, Handler handler)
      : path_(std::move(path)), handler_(std::move(handler)), socket_(new_socket()) {
    const FileDescriptor folder(open(folder_of(path_).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    // The final name may be too long to bind, and should not appear before anything listens.
    const std::string draft = message(".{}.sock", random_id());
    check(!folder.closed() && !socket_.closed() && fchmod(socket_.fd(), S_IRUSR | S_IWUSR) == 0 &&
              call_at(::bind, socket_.fd(), folder, "/" + draft) == 0 &&
              listen(socket_.fd(), SOMAXCONN) == 0 &&
              renameat(folder.fd(), draft.c_str(), AT_FDCWD, path_.c_str()) == 0,
          "listen on", path_);
    acceptor_ = std::jthread([this] { accept_clients(); });
  }

  ~Listener() {
    unlink(path_.c_str());
    stopping_ = true;
    shutdown(socket_.fd(), SHUT_RDWR);
  }

 private:
  struct Session {
    std::atomic<bool> over = false;
    std::jthread thread;
  };

  void accept_clients() {
    std::list<Session> sessions;
    while (!stopping_) {
      FileDescriptor client(accept4(socket_.fd(), nullptr, nullptr, SOCK_CLOEXEC));
      sessions.remove_if([](const Session& session) { return session.over.load(); });
      if (client.closed()) {
        // Out of descriptors, most likely, which only time mends.
        if (!stopping_) std::this_thread::sleep_for(std::chrono::milliseconds(50));
        continue;
      }
      Session& session = sessions.emplace_back();
      session.thread = std::jthread([this, &session, socket = std::move(client)]() mutable {
        serve(Connection(std::move(socket), &stopping_));
        session.over = true;
      });
    }
  }

  void serve(const Connection& client) const {
    if (!client.is_same_user()) return;
    const std::optional<Frame> request = client.receive();
    if (!request || request->tag != Tag::request || !client.send(Tag::accepted)) return;
    try {
      handler_(request->bytes, [&](std::string_view piece) {
        if (!client.send(Tag::piece, piece)) throw JobError("the client has stopped reading.");
      });
      client.send(Tag::done);
    } catch (const PipelineError& error) {
      client.send(Tag::pipeline_error, error.what());
    } catch (const std::exception& error) {
      client.send(Tag::job_error, error.what());
    }
  }

  std::string path_;
  Handler handler_;
  FileDescriptor socket_;
  std::atomic<bool> stopping_ = false;
  std::jthread acceptor_;
};

LocalServer::LocalServer(std::string path, Handler handler)
    : listener_(std::make_unique<Listener>(std::move(path), std::move(handler))) {}

LocalServer::~LocalServer() = default;

bool ask_local_server(const std::string& path, std::string_view request,
                      const AnswerSink& receive) {
  const FileDescriptor place(open(path.c_str(), O_PATH | O_CLOEXEC));
  if (place.closed() && (errno == ENOENT || errno == ENOTDIR)) return false;
  check(!place.closed(), "reach", path);
  FileDescriptor socket = new_socket();
  const bool connected = call_at(::connect, socket.fd(), place, "") == 0;
  // A process that was killed leaves its socket behind.
  if (!connected && errno == ECONNREFUSED) return false;
  check(connected, "connect to", path);

  const Connection server(std::move(socket));
  if (!server.is_same_user()) throw JobError(message("{} belongs to another user.", path));
  if (!server.send(Tag::request, request) || !server.receive()) return false;
  while (const std::optional<Frame> frame = server.receive()) {
    if (frame->tag == Tag::done) return true;
    if (frame->tag == Tag::pipeline_error) throw PipelineError(frame->bytes);
    if (frame->tag != Tag::piece) throw JobError(frame->bytes);
    receive(frame->bytes);
  }
  throw JobError(message("the job behind {} stopped before it had answered.", path));
}

}  // namespace millrace
