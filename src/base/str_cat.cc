#include "base/str_cat.h"

#include "base/format_real.h"

namespace tensorloom {

void Piece::AppendCString(std::string& out, const Piece& piece) {
  out.append(static_cast<const char*>(piece.object_));
}

void Piece::AppendReal(std::string& out, const Piece& piece) {
  out.append(FormatReal(piece.real_));
}

void Piece::AppendSigned(std::string& out, const Piece& piece) {
  out.append(std::to_string(piece.integer_));
}

void Piece::AppendUnsigned(std::string& out, const Piece& piece) {
  out.append(std::to_string(static_cast<uint64_t>(piece.integer_)));
}

std::string JoinPieces(std::initializer_list<Piece> pieces) {
  std::string out;
  for (const Piece& piece : pieces) piece.WriteTo(out);
  return out;
}

}  // namespace tensorloom
