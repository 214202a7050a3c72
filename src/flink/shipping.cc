#include "flink/shipping.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include <link.h>
#include <sys/vfs.h>

#include "base/hash.h"
#include "base/text.h"
#include "graph/placement.h"
#include "graph/step_facts.h"
#include "host/connector.h"
#include "host/disk.h"
#include "io/files/listing.h"
#include "millrace/errors.h"
#include "state/rocksdb_module.h"

namespace millrace::flink {
namespace {

namespace fs = std::filesystem;

/// What statfs() calls NFS, CIFS, SMB2, FUSE, Ceph, Lustre, GPFS, BeeGFS and 9P.
constexpr std::array<std::uint32_t, 9> kNetworkFileSystems{0x6969,     0xff534d42, 0xfe534d42,
                                                           0x65735546, 0x00c36400, 0x0bd00bd0,
                                                           0x47504653, 0x19830326, 0x01021997};

/// The C library must be the machine's own, as its loader is.
constexpr auto kSystemLibraries =
    std::to_array<std::string_view>({"ld-linux", "libc.so", "libm.so", "libdl.so", "libpthread.so",
                                     "librt.so", "libresolv.so", "libutil.so", "libnss_"});

/// Empty unless the step reads or writes this machine's files.
std::string path_of(const Step& step) {
  const AtPath* files = is_source(step) ? source_as<AtPath>(step) : sink_as<AtPath>(step);
  return files == nullptr || files->path().contains("://") ? "" : files->path();
}

/// It may not exist yet, or may be a glob.
bool is_on_network(const std::string& path) {
  struct statfs system{};
  for (fs::path part = fs::absolute(path);
       statfs(part.c_str(), &system) != 0 && part.has_relative_path();) {
    part = part.parent_path();
  }
  return std::ranges::contains(kNetworkFileSystems, static_cast<std::uint32_t>(system.f_type));
}

std::vector<fs::path> loaded_libraries() {
  std::vector<fs::path> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* found) {
        static_cast<std::vector<fs::path>*>(found)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  std::erase_if(paths, [](const fs::path& path) {
    return !path.has_parent_path() ||
           std::ranges::any_of(kSystemLibraries, [&](std::string_view name) {
             return path.filename().string().starts_with(name);
           });
  });
  return paths;
}

}  // namespace

void refuse_pipes(const Graph& graph) {
  for (const Step& step : graph.steps()) {
    const std::string path = path_of(step);
    if (path.empty()) continue;
    if (path != kStandardInput && !status_of(path).value_or(FileStatus{}).is_pipe) continue;
    throw PipelineError(
        message("`{}` uses {}, which Flink's workers can neither reach nor go back "
                "in. Give it a file, or run without --runner flink.",
                step.name, path == kStandardInput ? "standard input or output" : "a pipe"),
        step.name);
  }
}

std::string unshared_path(const Graph& graph, const std::string& state_folder) {
  std::vector<std::pair<std::string, std::string>> paths{
      {state_folder, "the state folder"},
      {fs::current_path(), "the folder that this command runs in"}};
  for (const Step& step : graph.steps()) {
    const std::string path = path_of(step);
    if (!path.empty() && !path.starts_with(state_folder + "/")) {
      paths.emplace_back(path, message("the `path` of `{}`", step.name));
    }
  }
  std::vector<std::string> local;
  for (const auto& [path, role] : paths) {
    if (!is_on_network(path)) local.push_back(message("  {}, {}", path, role));
  }
  if (local.empty()) return {};
  return message(
      "these are on this machine's own disks:\n{}\nMove them to a network file system that every "
      "TaskManager mounts at the same path.",
      join(local, "\n"));
}

std::string program_path() { return fs::read_symlink("/proc/self/exe"); }

std::string ship_program(const std::string& folder) {
  // The graph has loaded its connectors, but only a worker finds out whether its state spills.
  std::ignore = load_connector_symbol(RocksDbModule::kName);
  std::vector<fs::path> files = loaded_libraries();
  files.emplace_back(program_path());
  std::string stamp;
  for (const fs::path& file : files) {
    stamp += message("{} {} {}\n", file.string(), fs::file_size(file),
                     fs::last_write_time(file).time_since_epoch().count());
  }
  const std::string programs = folder + "/programs";
  const std::string shipped = message("{}/{}", programs, to_hex(hash_bytes(stamp)));
  if (!local_disk().exists(shipped)) {
    const fs::path draft = programs + "/draft";
    local_disk().remove(programs);
    local_disk().make_folder(draft);
    for (const fs::path& file : files) fs::copy_file(file, draft / file.filename());
    local_disk().rename(draft, shipped);
  }
  return shipped / files.back().filename();
}

}  // namespace millrace::flink
