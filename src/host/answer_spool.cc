#include "host/answer_spool.h"

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <vector>

#include "millrace/errors.h"

namespace millrace {
namespace {

void check(bool succeeded) {
  if (succeeded) return;
  throw JobError("cannot hold the answer in a temporary file: " +
                 std::generic_category().message(errno) + ".");
}

}  // namespace

void spool_answer(const std::function<void(const AnswerSink&)>& produce,
                  const AnswerSink& receive) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  check(file != nullptr);
  std::vector<std::size_t> sizes;
  produce([&](std::string_view piece) {
    check(piece.empty() || std::fwrite(piece.data(), piece.size(), 1, file.get()) == 1);
    sizes.push_back(piece.size());
  });
  check(std::fseek(file.get(), 0, SEEK_SET) == 0);
  std::string piece;
  for (const std::size_t size : sizes) {
    piece.resize(size);
    check(std::fread(piece.data(), 1, size, file.get()) == size);
    receive(piece);
  }
}

}  // namespace millrace
