// The parts of an op's signature, spelled in C++.
#pragma once

#include <string>

#include "framework/op_signature.h"

namespace tensorloom::generator {

// `name`, with an underscore after it if it is reserved.
std::string Identifier(std::string_view name);
// "validate_indices" becomes "ValidateIndices".
std::string PascalCase(std::string_view name);

// Project types are written in full, since ops and setters have names such as Shape.
std::string FieldType(const AttrSignature& attr);
std::string ParameterType(const AttrSignature& attr);
// An initialiser for a field of that type.
std::string ValueText(const AttrValue& value);
// An expression that converts to an AttrValue, given one of the attribute's C++ type.
std::string AttrValueExpression(const AttrSignature& attr, std::string_view expression);

}  // namespace tensorloom::generator
