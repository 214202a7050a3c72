#include "graph/run_id.h"

#include <filesystem>

#include "base/hash.h"

namespace millrace {
namespace {

constexpr std::size_t kJobDigits = 8;

}  // namespace

std::string new_run_id(const std::string& state_folder) {
  const std::string folder = std::filesystem::absolute(state_folder).lexically_normal();
  return random_id() + to_hex(hash_bytes(folder)).substr(0, kJobDigits);
}

bool are_runs_of_one_job(std::string_view one, std::string_view other) {
  return one.size() >= kJobDigits && other.ends_with(one.substr(one.size() - kJobDigits));
}

}  // namespace millrace
