#include "operators/stateful/cells.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace millrace {
namespace {

/// A bag stays in its entry up to this size, where it is read with no further lookup.
constexpr std::size_t kMostInlineBytes = 1024;

/// Grows in smaller steps than a string would, since very many entries are growing at once.
void make_room(std::string& entry, std::size_t size) {
  constexpr std::size_t kSlack = 64;
  if (size <= entry.capacity() && entry.capacity() <= 4 * (size + kSlack)) return;
  std::string resized;
  resized.reserve(size + size / 3 + kSlack);
  entry.swap(resized.append(entry));
}

/// Puts `bytes` in place of the `size` bytes at `at`.
void splice(std::string& entry, std::size_t at, std::size_t size, std::string_view bytes) {
  if (size == bytes.size()) {
    std::ranges::copy(bytes, entry.data() + at);
    return;
  }
  make_room(entry, entry.size() - size + bytes.size());
  at == entry.size() ? entry.append(bytes) : entry.replace(at, size, bytes);
}

}  // namespace

Cells::Cells(const std::vector<CellKind>& kinds, const Tables& tables)
    : order_(kinds.size()), bags_(tables("bags")), maps_(tables("maps")) {
  for (const CellKind kind : kinds) cells_.push_back({.kind = kind});
  std::ranges::iota(order_, 0);
  std::ranges::stable_partition(order_, [&](int cell) { return kinds[cell] != CellKind::bag; });
  blank_.assign(2 * kinds.size(), '\0');
}

void Cells::open(std::string_view key, std::string_view entry) {
  key_ = key;
  if (entry.empty()) entry = blank_;
  ByteReader in(entry);
  for (const int index : order_) {
    Cell& cell = cells_[index];
    cell.head_at = in.rest().data() - entry.data();
    cell.stored_chunks = in.varint();
    cell.stored_tail = in.text();
    cell.tail_at = cell.stored_tail.data() - entry.data();
    cell.copied = cell.changed = false;
  }
}

bool Cells::any_changed() const { return std::ranges::any_of(cells_, &Cell::changed); }

bool Cells::commit(std::string& entry) {
  maps_.commit();
  // Before the entry that the cells point into is touched.
  for (const int index : order_) {
    if (cells_[index].changed && cells_[index].kind == CellKind::bag) settle_bag(index);
  }
  if (std::ranges::all_of(order_, [this](int cell) { return empty(cell); })) return false;
  if (entry.empty()) splice(entry, 0, 0, blank_);
  // From the back, so that each cell is still where it was found.
  for (const int index : order_ | std::views::reverse) {
    const Cell& cell = cells_[index];
    if (!cell.changed) continue;
    const std::size_t kept = cell.copied ? 0 : cell.stored_tail.size();
    splice(entry, cell.tail_at + kept, cell.stored_tail.size() - kept, cell.working.tail);
    if (cell.size() == cell.stored_tail.size() && cell.chunks() == cell.stored_chunks) continue;
    head_.clear();
    ByteWriter out(head_);
    out.varint(cell.chunks());
    out.varint(cell.size());
    splice(entry, cell.head_at, cell.tail_at - cell.head_at, head_);
  }
  return true;
}

std::string_view Cells::owner(int cell) {
  owner_.clear();
  ByteWriter out(owner_);
  out.raw(key_);
  out.varint(cell);
  return owner_;
}

void Cells::clear(int cell) {
  if (empty(cell)) return;
  if (cells_[cell].kind == CellKind::map) return maps_.clear({owner(cell), change(cell)});
  replace(cell);
}

void Cells::read(int cell, const Visitor& visit) {
  if (cells_[cell].kind == CellKind::map) return maps_.read({owner(cell), copy(cell)}, visit);
  bags_.read(owner(cell), copy(cell), visit);
}

std::string& Cells::replace(int cell) {
  Cell& replaced = cells_[cell];
  replaced.copied = replaced.changed = true;
  replaced.working.chunks = 0;
  replaced.working.tail.clear();
  return replaced.working.tail;
}

std::string& Cells::append(int cell) {
  Cell& bag = cells_[cell];
  if (!std::exchange(bag.changed, true) && !bag.copied) bag.working.tail.clear();
  return bag.working.tail;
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
    if (!wanted.changed) wanted.working.tail.clear();
    wanted.working.tail.insert(0, wanted.stored_tail);
  }
  return wanted.working;
}

Bag& Cells::change(int cell) {
  Bag& copied = copy(cell);
  cells_[cell].changed = true;
  return copied;
}

/// A BagStore cannot undo, so nothing reaches it before the commit.
void Cells::settle_bag(int cell) {
  const Cell& bag = cells_[cell];
  if (bag.chunks() < bag.stored_chunks) {
    Bag cleared{.chunks = bag.stored_chunks};
    bags_.clear(owner(cell), cleared);
  }
  if (bag.size() > kMostInlineBytes) bags_.settle(owner(cell), copy(cell));
}

}  // namespace millrace
