// Writes the `ops::` classes of every implemented op. Usage: PROGRAM HEADER SOURCE
#include <cstdio>

#include "client/generator/op_class.h"
#include "client/status.h"
#include "framework/op_registry.h"

namespace tensorloom::generator {
namespace {

constexpr std::string_view kHeaderIncludes = R"(#pragma once

#include <limits>

#include "client/const_op.h"
#include "client/op_builder.h"
)";

void WriteFile(const char* path, std::string_view includes, std::string_view body) {
  const std::string text =
      StrCat("// Generated from the op registry.\n", includes, "\nnamespace tensorloom::ops {\n\n",
             body, "}  // namespace tensorloom::ops\n");
  std::FILE* file = std::fopen(path, "wb");
  if (file == nullptr) Fail(Code::kUnavailable, "Cannot open ", path);
  const bool is_written = std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if (std::fclose(file) != 0 || !is_written) Fail(Code::kUnavailable, "Cannot write ", path);
}

void Generate(const char* header_path, const char* source_path) {
  std::string declarations;
  std::string definitions;
  for (const OpEntry* op : OpRegistry::Global().ListImplemented()) {
    const bool is_internal = op->name().starts_with('_');
    if (is_internal || op->name() == "Const") continue;
    const OpClass op_class(op->signature());
    declarations += op_class.Declaration();
    definitions += op_class.Definition();
  }
  WriteFile(header_path, kHeaderIncludes, declarations);
  WriteFile(source_path, "#include \"client/ops.h\"\n", definitions);
}

}  // namespace
}  // namespace tensorloom::generator

int main(int argc, char** argv) {
  const auto status = tensorloom::Status::Of([&] {
    TL_REQUIRE(argc == 3, "Usage: ", argv[0], " HEADER SOURCE");
    tensorloom::generator::Generate(argv[1], argv[2]);
  });
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.message().c_str());
  return status.ok() ? 0 : 1;
}
