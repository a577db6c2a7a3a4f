// Ops that split strings into tokens, which come back as a sparse matrix.
#include "ops/string/strings.h"

namespace tensorloom {
namespace {

using Tokens = std::vector<std::string_view>;

void SplitShape(ShapeContext& c) {
  c.InputWithRank(0, 1);
  c.RequireScalar(1);
  c.SetOutput(0, {kUnknownDim, 2});
  c.SetOutput(1, {kUnknownDim});
  c.SetOutput(2, {2});
}

// `split(text, separator, tokens)` appends one string's tokens.
template <class Split>
void SplitEach(KernelContext& c, Split split) {
  Tokens tokens;
  Dims indices;
  int64_t num_rows = 0;
  int64_t longest = 0;
  for (const std::string_view text : StringsOf(c.input(0))) {
    const int64_t start = std::ssize(tokens);
    split(text, StringsOf(c.input(1))[0], tokens);
    const int64_t count = std::ssize(tokens) - start;
    for (int64_t column = 0; column < count; ++column) indices.append(Dims{num_rows, column});
    longest = std::max(longest, count);
    ++num_rows;
  }
  c.SetOutput(0, Tensor::FromInts(DType::kInt64, {std::ssize(tokens), 2}, indices));
  c.SetOutput(1, StringVector(tokens));
  c.SetOutput(2, Tensor::IntVector(DType::kInt64, Dims{num_rows, longest}));
}

// Any byte of the delimiter separates tokens. Without one, each byte is a token.
void SplitKernel(KernelContext& c) {
  const bool skips_empty = c.attrs().GetBool("skip_empty");
  SplitEach(c, [&](std::string_view text, std::string_view delimiters, Tokens& tokens) {
    if (text.empty() || delimiters.empty()) {
      for (const char& byte : text) tokens.emplace_back(&byte, 1);
      return;
    }
    for (size_t start = 0; start <= text.size();) {
      const size_t end = std::min(text.find_first_of(delimiters, start), text.size());
      if (end > start || !skips_empty) tokens.push_back(text.substr(start, end - start));
      start = end + 1;
    }
  });
}

void SplitAtWhitespace(std::string_view text, int64_t max_splits, Tokens& tokens) {
  text = StripLeft(text);
  for (int64_t splits = 1; !text.empty(); ++splits) {
    tokens.push_back(text.substr(0, text.find_first_of(kWhitespace)));
    text = StripLeft(text.substr(tokens.back().size()));
    if (splits == max_splits) return tokens.push_back(text);
  }
}

// As Python's str.split.
void SplitV2Kernel(KernelContext& c) {
  const int64_t max_splits = c.attrs().GetInt("maxsplit");
  SplitEach(c, [&](std::string_view text, std::string_view separator, Tokens& tokens) {
    if (separator.empty() && max_splits != 0) return SplitAtWhitespace(text, max_splits, tokens);
    for (int64_t splits = 0; splits != max_splits; ++splits) {
      const size_t end = text.find(separator);
      if (end == std::string_view::npos) break;
      tokens.push_back(text.substr(0, end));
      text.remove_prefix(end + separator.size());
    }
    tokens.push_back(text);
  });
}

}  // namespace

void RegisterStringSplitOps(OpRegistry& registry) {
  AddStringOp(registry, "StringSplit", SplitShape, SplitKernel);
  AddStringOp(registry, "StringSplitV2", SplitShape, SplitV2Kernel);
}

}  // namespace tensorloom
