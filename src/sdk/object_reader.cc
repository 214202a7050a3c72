#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/decimal.h>

#include "base/text.h"
#include "millrace/errors.h"
#include "sdk/objects.h"

namespace millrace::detail {
namespace {

using Binding = ObjectReader::Binding;
using Column = RowEncoder::Column;

int scale_of(const arrow::DataType& type) {
  return kind_of(type) == Kind::decimal ? static_cast<const arrow::DecimalType&>(type).scale() : 0;
}

bool can_hold(const Type& type, const arrow::DataType& column) {
  const Kind kind = kind_of(column);
  switch (type.form) {
    case Form::signed_integer:
    case Form::unsigned_integer:
      return kind == Kind::integer || (kind == Kind::decimal && scale_of(column) == 0);
    case Form::real: return kind == Kind::real || kind == Kind::integer || kind == Kind::decimal;
    case Form::bytes: return kind == Kind::bytes || kind == Kind::text;
    default: return kind == kind_of(*column_type_of(type));
  }
}

std::vector<Binding> bind_fields(const Type& record, const arrow::Schema& columns,
                                 const std::string& prefix);

Binding bind_value(const Type& type, const arrow::DataType& column, const std::string& path) {
  Binding binding{.type = &type, .path = path, .decimal_scale = scale_of(column)};
  if (type.form == Form::optional) {
    binding.children.push_back(bind_value(*type.item, column, path));
  } else if (!can_hold(type, column)) {
    throw PipelineError(message("the field `{}` is {}, but its C++ type holds {}.", path,
                                type_name(column), type_name(*column_type_of(type))),
                        path);
  } else if (type.form == Form::list) {
    binding.children.push_back(bind_value(*type.item, *column.field(0)->type(), path + "[]"));
  } else if (type.form == Form::record) {
    binding.children = bind_fields(type, arrow::Schema(column.fields()), path + ".");
  }
  return binding;
}

void require_columns(const arrow::Schema& columns, int count, std::string_view holder) {
  if (columns.num_fields() == count) return;
  throw PipelineError(message("the rows have the fields ({}), but {} holds {}. Use a struct.",
                              describe(columns), holder, count));
}

std::vector<Binding> bind_fields(const Type& record, const arrow::Schema& columns,
                                 const std::string& prefix) {
  if (record.positional) require_columns(columns, std::ssize(record.fields), "a KV");
  std::vector<Binding> bindings;
  for (const Type::Field& field : record.fields) {
    const int column = record.positional ? std::ssize(bindings) : field_index(columns, field.name);
    const arrow::Field& found = *columns.field(column);
    bindings.push_back(bind_value(*field.type, *found.type(), prefix + found.name()));
    bindings.back().offset = field.offset;
    bindings.back().column = column;
  }
  return bindings;
}

/// One value's way from a column to an object.
struct Move {
  char* to;
  std::int32_t from;
  /// The row that the value is part of.
  std::uint32_t index;
};

/// The moves of one column. A struct's fields share them, each at offsets of its own.
struct Moves {
  std::span<const Move> all;
  std::size_t to_offset = 0;
  std::int64_t from_offset = 0;
};

class ColumnReader {
 public:
  void read(const Binding& binding, const Column& column, Moves moves) {
    moves.to_offset += binding.offset;
    const Type& type = *binding.type;
    if (type.form != Form::optional && type.form != Form::list)
      refuse_nulls(binding, column, moves);
    switch (type.form) {
      case Form::optional: return read_optionals(binding, column, moves);
      case Form::list: return read_lists(binding, column, moves);
      case Form::record:
        moves.from_offset += column.offset;
        for (const Binding& field : binding.children) {
          read(field, column.children[field.column], moves);
        }
        return;
      case Form::signed_integer:
        return read_integers<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(binding, column,
                                                                                    moves);
      case Form::unsigned_integer:
        return read_integers<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(
            binding, column, moves);
      case Form::real:
        return type.size == sizeof(float) ? read_reals<float>(binding, column, moves)
                                          : read_reals<double>(binding, column, moves);
      default: return read_plain(type.form, column, moves);
    }
  }

  std::vector<ObjectReader::Misfit> misfits;

 private:
  /// Stores `value_at(place in the column's buffers, row)` in each object.
  template <class T>
  static void fill(const Column& column, const Moves& moves, const auto& value_at) {
    const std::int64_t first = column.offset + moves.from_offset;
    for (const Move move : moves.all) {
      const T value = value_at(first + move.from, move.index);
      std::memcpy(move.to + moves.to_offset, &value, sizeof value);
    }
  }

  template <class T>
  static T value(const Column& column, std::int64_t at) {
    return reinterpret_cast<const T*>(column.values)[at];
  }

  static arrow::Decimal128 decimal(const Column& column, std::int64_t at) {
    return arrow::BasicDecimal128(reinterpret_cast<const std::uint8_t*>(column.values) +
                                  at * arrow::Decimal128::kByteWidth);
  }

  static bool is_null(const Column& column, const Moves& moves, Move move) {
    return column.validity != nullptr &&
           !arrow::bit_util::GetBit(column.validity, column.offset + moves.from_offset + move.from);
  }

  void refuse_nulls(const Binding& binding, const Column& column, const Moves& moves) {
    if (column.validity == nullptr) return;
    for (const Move move : moves.all) {
      if (!is_null(column, moves, move)) continue;
      misfits.push_back(
          {move.index, message("`{}` is NULL, which only a std::optional can hold", binding.path)});
    }
  }

  static void read_plain(Form form, const Column& column, const Moves& moves) {
    if (form == Form::boolean) {
      fill<bool>(column, moves, [&](std::int64_t at, auto) {
        return arrow::bit_util::GetBit(reinterpret_cast<const std::uint8_t*>(column.values), at);
      });
    } else if (form == Form::date) {
      fill<Date::rep>(column, moves,
                      [&](std::int64_t at, auto) { return value<std::int32_t>(column, at); });
    } else if (form == Form::timestamp) {
      fill<Timestamp::rep>(column, moves,
                           [&](std::int64_t at, auto) { return value<std::int64_t>(column, at); });
    } else {
      const std::int32_t* bounds = column.bounds + column.offset + moves.from_offset;
      for (const Move move : moves.all) {
        // Bytes is a string and nothing else. Appending is cheaper than assigning, which must
        // allow for overlap.
        auto& text = *reinterpret_cast<std::string*>(move.to + moves.to_offset);
        text.clear();
        text.append(column.values + bounds[move.from], bounds[move.from + 1] - bounds[move.from]);
      }
    }
  }

  template <class... Widths>
  void read_integers(const Binding& binding, const Column& column, const Moves& moves) {
    ((sizeof(Widths) == binding.type->size ? read_integers_as<Widths>(binding, column, moves)
                                           : void()),
     ...);
  }

  template <class T>
  void read_integers_as(const Binding& binding, const Column& column, const Moves& moves) {
    const auto refuse = [&](std::uint32_t index, const std::string& number) {
      misfits.push_back(
          {index, message("`{}` is {}, which its C++ type cannot hold", binding.path, number)});
    };
    fill<T>(column, moves, [&](std::int64_t at, std::uint32_t index) {
      std::int64_t number = 0;
      if (column.kind == Kind::integer) [[likely]] {
        number = value<std::int64_t>(column, at);
      } else if (!decimal(column, at).ToInteger(&number).ok()) {
        refuse(index, decimal(column, at).ToIntegerString());
      }
      if (!std::in_range<T>(number)) [[unlikely]] {
        refuse(index, std::to_string(number));
      }
      return static_cast<T>(number);
    });
  }

  template <class T>
  static void read_reals(const Binding& binding, const Column& column, const Moves& moves) {
    fill<T>(column, moves, [&](std::int64_t at, auto) {
      if (column.kind == Kind::real) return static_cast<T>(value<double>(column, at));
      if (column.kind == Kind::integer) return static_cast<T>(value<std::int64_t>(column, at));
      return static_cast<T>(decimal(column, at).ToDouble(binding.decimal_scale));
    });
  }

  void read_optionals(const Binding& binding, const Column& column, const Moves& moves) {
    // NULLs fall unpredictably, so the two kinds are sorted apart without a branch.
    std::vector<Move> sorted(moves.all.size());
    std::size_t present = 0;
    std::size_t absent = sorted.size();
    for (const Move& move : moves.all) {
      const bool has_value = !is_null(column, moves, move);
      sorted[present] = sorted[absent - 1] = move;
      present += std::size_t{has_value};
      absent -= std::size_t{!has_value};
    }
    for (std::size_t i = 0; i < sorted.size(); ++i) {
      char*& to = sorted[i].to;
      to = static_cast<char*>(binding.type->resize(to + moves.to_offset, i < present));
    }
    read(binding.children[0], column, {std::span(sorted).first(present), 0, moves.from_offset});
  }

  /// A NULL list reads as an empty one.
  void read_lists(const Binding& binding, const Column& column, const Moves& moves) {
    const std::int32_t* bounds = column.bounds + column.offset + moves.from_offset;
    const std::size_t stride = binding.type->item->size;
    std::vector<Move> items;
    for (const Move move : moves.all) {
      const std::int32_t first = bounds[move.from];
      const std::int32_t count = is_null(column, moves, move) ? 0 : bounds[move.from + 1] - first;
      auto* objects = static_cast<char*>(binding.type->resize(move.to + moves.to_offset, count));
      for (std::int32_t i = 0; i < count; ++i) {
        items.push_back({objects + i * stride, first + i, move.index});
      }
    }
    read(binding.children[0], column.children[0], {items});
  }
};

}  // namespace

ObjectReader::ObjectReader(const Type& type, const arrow::Schema& schema) : type_(&type) {
  if (type.form == Form::record) {
    bindings_ = bind_fields(type, schema, "");
  } else {
    require_columns(schema, 1, "a plain value");
    bindings_.push_back(bind_value(type, *schema.field(0)->type(), schema.field(0)->name()));
  }
}

std::vector<ObjectReader::Misfit> ObjectReader::read(const RowEncoder& columns,
                                                     std::span<const RowId> rows,
                                                     void* first) const {
  std::vector<Move> moves(rows.size());
  for (std::uint32_t i = 0; i < rows.size(); ++i) {
    moves[i] = {static_cast<char*>(first) + i * type_->size, static_cast<std::int32_t>(rows[i]), i};
  }
  ColumnReader reader;
  for (const Binding& binding : bindings_) {
    reader.read(binding, columns.columns()[binding.column], {moves});
  }
  std::vector<Misfit>& misfits = reader.misfits;
  std::ranges::stable_sort(misfits, {}, &Misfit::index);
  misfits.erase(std::ranges::unique(misfits, {}, &Misfit::index).begin(), misfits.end());
  return std::move(misfits);
}

std::vector<ObjectReader::Misfit> ObjectReader::read_all(const ColumnsPtr& columns,
                                                         Objects& objects) const {
  objects.reserve(columns->num_rows());
  return read(RowEncoder(*columns), Batch{.columns = columns}.rows(), objects[0]);
}

Elements::Elements(const ObjectReader& reader, std::size_t block_size)
    : reader_(&reader), block_(reader.type()) {
  block_.reserve(block_size);
}

void Elements::start(RowEncoder columns, std::span<const RowId> rows) {
  columns_ = std::move(columns);
  rows_ = rows;
  first_ = end_ = 0;
}

const std::string* Elements::misfit(std::size_t index) const {
  const auto found = std::ranges::find(misfits_, index - first_, &ObjectReader::Misfit::index);
  return found == misfits_.end() ? nullptr : &found->reason;
}

void Elements::convert_from(std::size_t index) {
  first_ = index;
  end_ = std::min(index + block_.capacity(), rows_.size());
  misfits_ = reader_->read(*columns_, rows_.subspan(first_, end_ - first_), block_[0]);
}

}  // namespace millrace::detail
