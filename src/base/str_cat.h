// Joins values into a string. Arguments are type-erased, so a call site costs a few stores.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

namespace tensorloom {

// One argument of StrCat: text, a number, or any T with an `AppendTo(std::string&, const T&)`.
class Piece {
 public:
  template <class T>
  Piece(const T& value) {
    if constexpr (std::is_convertible_v<const T&, const char*>) {
      object_ = static_cast<const char*>(value);
      append_ = &AppendCString;
    } else if constexpr (std::is_floating_point_v<T>) {
      real_ = value;
      append_ = &AppendReal;
    } else if constexpr (std::is_integral_v<T>) {
      integer_ = static_cast<int64_t>(value);
      append_ = std::is_signed_v<T> ? &AppendSigned : &AppendUnsigned;
    } else {
      object_ = &value;
      append_ = &AppendObject<T>;
    }
  }

  void WriteTo(std::string& out) const { append_(out, *this); }

 private:
  static void AppendCString(std::string& out, const Piece& piece);
  static void AppendReal(std::string& out, const Piece& piece);
  static void AppendSigned(std::string& out, const Piece& piece);
  static void AppendUnsigned(std::string& out, const Piece& piece);

  template <class T>
  static void AppendObject(std::string& out, const Piece& piece) {
    const T& value = *static_cast<const T*>(piece.object_);
    if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      out.append(std::string_view(value));
    } else {
      AppendTo(out, value);
    }
  }

  union {
    const void* object_;
    int64_t integer_;
    double real_;
  };
  void (*append_)(std::string&, const Piece&);
};

std::string JoinPieces(std::initializer_list<Piece> pieces);

template <class... Args>
std::string StrCat(const Args&... args) {
  return JoinPieces({Piece(args)...});
}

template <class Range>
std::string StrJoin(const Range& items, std::string_view separator) {
  std::string out;
  std::string_view before;
  for (const auto& item : items) {
    out.append(before);
    Piece(item).WriteTo(out);
    before = separator;
  }
  return out;
}

}  // namespace tensorloom
