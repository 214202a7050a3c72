#include <sstream>

#include "millrace/millrace.h"

using namespace millrace;

struct Options {
  std::string input = "-";
};
struct Word {
  std::string word;
};

void split(const std::string& line, Emitter<Word>& words) {
  std::istringstream in(line);
  for (std::string word; in >> word;) words.emit({word});
}

int main(int argc, char** argv) {
  return run(argc, argv, [](Pipeline& pipeline, const Options& options) {
    pipeline | ReadFromText{options.input} | ParDo(split) |
        Combine{.group_by = &Word::word, .combine = {{"count", agg::count()}}} | Print{};
  });
}
