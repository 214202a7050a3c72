#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/transform.h"
#include "millrace/detail/key_state.h"
#include "operators/stateful/map_pages.h"
#include "state/bag.h"

namespace millrace {

using detail::CellKind;

/// One entry of user state, opened for a transaction. An entry is its cells one after another,
/// each laid out as a Bag, so an event costs one lookup. Bags come last, where an item is added
/// without touching the others. To this class a timer is a value: the operator gives it meaning.
class Cells : public detail::KeyState {
 public:
  Cells(const std::vector<CellKind>& kinds, const Tables& tables);

  /// Both must stay as they are until the transaction ends. An empty entry has only empty cells.
  void open(std::string_view key, std::string_view entry);
  bool any_changed() const;
  /// Applies the changes to the entry that was opened, unless they leave every cell empty, in
  /// which case it returns false. The cells must then be opened again.
  bool commit(std::string& entry);
  void roll_back() { maps_.roll_back(); }

  /// What a value was when the entry was opened.
  std::string_view original(int cell) const { return cells_[cell].stored_tail; }
  bool changed(int cell) const { return cells_[cell].changed; }
  /// A name for the cell that no other key's has. Good until the next call.
  std::string_view owner(int cell);

  bool empty(int cell) final { return cells_[cell].chunks() == 0 && cells_[cell].size() == 0; }
  void clear(int cell) final;
  void read(int cell, const Visitor& visit) final;
  std::string_view value(int cell) final {
    return cells_[cell].copied ? cells_[cell].working.tail : cells_[cell].stored_tail;
  }
  std::string& replace(int cell) final;
  std::string& append(int cell) final;
  std::optional<std::string_view> find(int cell, std::string_view key) final;
  bool put(int cell, std::string_view key, std::string_view value) final;
  bool remove(int cell, std::string_view key) final;
  std::size_t size(int cell) final { return MapPages::size(copy(cell)); }

 private:
  struct Cell {
    CellKind kind;
    std::uint32_t stored_chunks = 0;
    std::string_view stored_tail;
    /// Where in the entry its two lengths begin, and its tail.
    std::size_t head_at = 0;
    std::size_t tail_at = 0;
    /// Once `copied`, what the cell now holds. Before that, if `changed`, the items to add.
    Bag working;
    bool copied = false;
    bool changed = false;

    std::uint32_t chunks() const { return copied ? working.chunks : stored_chunks; }
    std::size_t size() const {
      return (copied ? 0 : stored_tail.size()) + (copied || changed ? working.tail.size() : 0);
    }
  };

  Bag& copy(int cell);
  Bag& change(int cell);
  void settle_bag(int cell);

  std::vector<Cell> cells_;
  /// The cells as they are stored.
  std::vector<int> order_;
  BagStore bags_;
  MapPages maps_;
  std::string_view key_;
  std::string owner_;
  std::string head_;
  /// An entry whose cells are all empty.
  std::string blank_;
};

}  // namespace millrace
