#include "operators/stateful/cells.h"

#include <algorithm>

namespace millrace {

Cells::Cells(const std::vector<CellKind>& kinds, const Tables& tables)
    : bags_(tables("bags")), maps_(tables("maps")) {
  for (const CellKind kind : kinds) cells_.push_back({.kind = kind});
}

void Cells::open(std::string_view key, std::string_view entry) {
  key_ = key;
  ByteReader in(entry);
  for (Cell& cell : cells_) {
    cell.stored_chunks = entry.empty() ? 0 : in.varint();
    cell.stored_tail = entry.empty() ? entry : in.text();
    cell.copied = cell.changed = false;
  }
}

std::optional<std::string_view> Cells::commit() {
  if (std::ranges::none_of(cells_, &Cell::changed)) return std::nullopt;
  maps_.commit();
  entry_.clear();
  ByteWriter out(entry_);
  bool all_empty = true;
  for (int index = 0; const Cell& cell : cells_) {
    if (cell.changed && cell.kind == CellKind::bag) settle_bag(index);
    out.varint(cell.chunks());
    out.text(cell.tail());
    all_empty &= empty(index++);
  }
  return all_empty ? std::string_view() : entry_;
}

std::string_view Cells::owner(int cell) {
  owner_.clear();
  ByteWriter out(owner_);
  out.raw(key_);
  out.varint(cell);
  return owner_;
}

bool Cells::empty(int cell) { return cells_[cell].chunks() == 0 && cells_[cell].tail().empty(); }

void Cells::clear(int cell) {
  if (empty(cell)) return;
  if (cells_[cell].kind == CellKind::map) return maps_.clear({owner(cell), change(cell)});
  replace(cell);
}

void Cells::read(int cell, const Visitor& visit) {
  if (cells_[cell].kind == CellKind::map) return maps_.read({owner(cell), copy(cell)}, visit);
  bags_.read(owner(cell), copy(cell), visit);
}

std::string_view Cells::value(int cell) { return cells_[cell].tail(); }

std::string& Cells::replace(int cell) {
  Cell& replaced = cells_[cell];
  replaced.copied = replaced.changed = true;
  replaced.working.chunks = 0;
  replaced.working.tail.clear();
  return replaced.working.tail;
}

std::optional<std::string_view> Cells::find(int cell, std::string_view key) {
  return maps_.find({owner(cell), copy(cell)}, key);
}

bool Cells::put(int cell, std::string_view key, std::string_view value) {
  return maps_.put({owner(cell), change(cell)}, key, value);
}

bool Cells::remove(int cell, std::string_view key) {
  const bool removed = maps_.remove({owner(cell), copy(cell)}, key);
  cells_[cell].changed |= removed;
  return removed;
}

Bag& Cells::copy(int cell) {
  Cell& wanted = cells_[cell];
  if (!std::exchange(wanted.copied, true)) {
    wanted.working.chunks = wanted.stored_chunks;
    wanted.working.tail.clear();
    wanted.working.tail.append(wanted.stored_tail);
  }
  return wanted.working;
}

Bag& Cells::change(int cell) {
  cells_[cell].changed = true;
  return copy(cell);
}

/// A BagStore cannot undo, so nothing reaches it before the commit.
void Cells::settle_bag(int cell) {
  Cell& bag = cells_[cell];
  if (bag.working.chunks < bag.stored_chunks) {
    Bag cleared{.chunks = bag.stored_chunks};
    bags_.clear(owner(cell), cleared);
  }
  bags_.settle(owner(cell), bag.working);
}

}  // namespace millrace
