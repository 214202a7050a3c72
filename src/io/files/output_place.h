#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace millrace {

class Disk;

/// The names that one epoch's file has in turn.
struct OutputRoute {
  /// In the state folder.
  std::string waiting;
  /// In the hidden folder.
  std::string staged;
  std::string visible;
};

/// Where output files end up: a disk or a bucket.
class OutputPlace {
 public:
  virtual ~OutputPlace() = default;

  /// The names in a folder; none if it is missing.
  virtual std::vector<std::string> list(const std::string& folder) = 0;
  /// Nothing if it is missing.
  virtual std::optional<std::string> read(const std::string& path) = 0;
  /// Durably replaces a small file. A crash leaves the old bytes or the new.
  virtual void replace(const std::string& path, const std::string& bytes) = 0;
  virtual void remove(const std::string& path) = 0;
  /// A bucket has no folders, and needs neither of these.
  virtual void make_folder(const std::string& /*folder*/) {}
  virtual void sync(const std::string& /*folder*/) {}

  /// Gets a file ready to be shown in one step. False if it is nowhere to be found.
  virtual bool bring_over(const OutputRoute& file) = 0;
  /// Shows the whole file to readers, if there is one still to show.
  virtual void show(const OutputRoute& file) = 0;
};

/// `disk` holds the state folder, and the output too unless `folder` is in a bucket.
std::unique_ptr<OutputPlace> output_place(const std::string& folder, Disk& disk);

}  // namespace millrace
