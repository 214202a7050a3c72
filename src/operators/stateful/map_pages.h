#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "state/bag.h"

namespace millrace {

/// Users' maps, with changes that can be undone.
///
/// A map is a run of keys and values, each as ByteWriter::text, and its root has the layout of a
/// Bag. A small map is all in the root's tail. A large one is spread over `chunks` pages by linear
/// hashing, so a change touches a page or two, and the tail holds only its size.
class MapPages {
 public:
  struct Map {
    /// Names its pages, as a bag's owner does.
    std::string_view owner;
    Bag& root;
  };

  explicit MapPages(TableHome home) : pages_(std::move(home)) {}

  std::optional<std::string_view> find(Map map, std::string_view key);
  /// Whether the key is new.
  bool put(Map map, std::string_view key, std::string_view value);
  /// Whether the key was there.
  bool remove(Map map, std::string_view key);
  void clear(Map map);
  void read(Map map, const std::function<void(std::string_view)>& visit);
  static std::size_t size(const Bag& root);

  void commit();
  /// Restores the pages. The caller restores the roots.
  void roll_back();

 private:
  struct Undo {
    Slot slot;
    std::string page;
  };

  Slot locate(Map map, std::uint32_t page);
  std::string_view run_of(Map map, std::string_view key);
  std::string& edit_run_of(Map map, std::string_view key);
  std::string& edit(Slot slot);
  void split_next_page(Map map);

  BytesMap pages_;
  std::vector<Undo> undo_;
  std::string page_key_;
};

}  // namespace millrace
