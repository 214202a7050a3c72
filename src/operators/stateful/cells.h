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
/// each laid out as a Bag, so an event costs one lookup. Cells are copied only if they change.
/// To this class a timer is a value: the operator gives it meaning.
class Cells : public detail::KeyState {
 public:
  Cells(const std::vector<CellKind>& kinds, const Tables& tables);

  /// Both must stay as they are until the transaction ends. An empty entry has only empty cells.
  void open(std::string_view key, std::string_view entry);
  /// The entry as it now is, or nothing if it has not changed. Good until the next commit.
  std::optional<std::string_view> commit();
  void roll_back() { maps_.roll_back(); }

  /// What a value was when the entry was opened.
  std::string_view original(int cell) const { return cells_[cell].stored_tail; }
  bool changed(int cell) const { return cells_[cell].changed; }
  /// A name for the cell that no other key's has. Good until the next call.
  std::string_view owner(int cell);

  bool empty(int cell) final;
  void clear(int cell) final;
  void read(int cell, const Visitor& visit) final;
  std::string_view value(int cell) final;
  std::string& replace(int cell) final;
  std::string& append(int cell) final { return change(cell).tail; }
  std::optional<std::string_view> find(int cell, std::string_view key) final;
  bool put(int cell, std::string_view key, std::string_view value) final;
  bool remove(int cell, std::string_view key) final;
  std::size_t size(int cell) final { return MapPages::size(copy(cell)); }

 private:
  struct Cell {
    CellKind kind;
    std::uint32_t stored_chunks = 0;
    std::string_view stored_tail;
    /// What the cell now holds, once `copied`.
    Bag working;
    bool copied = false;
    bool changed = false;

    std::uint32_t chunks() const { return copied ? working.chunks : stored_chunks; }
    std::string_view tail() const { return copied ? working.tail : stored_tail; }
  };

  Bag& copy(int cell);
  Bag& change(int cell);
  void settle_bag(int cell);

  std::vector<Cell> cells_;
  BagStore bags_;
  MapPages maps_;
  std::string_view key_;
  std::string owner_;
  std::string entry_;
};

}  // namespace millrace
