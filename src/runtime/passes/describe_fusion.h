// Turns the steps that a pass has chosen into a fusion's program.
#pragma once

#include "runtime/fused/fusion.h"

namespace tensorloom {

// How many axes an Einsum contracts, if those are the last of its left operand and the first of its
// right one, and it leaves the rest in order. Otherwise 0.
int DenseDepthRank(const BoundOp& bound);

// A stage for each product, convolution and view, and an expression for each run of element-wise
// steps. Only a run's last value may be used after it.
std::unique_ptr<Fusion> DescribeSteps(std::span<Step* const> steps);

// Puts the fusion of some of a plan's steps in the place of the last, and marks the others.
void Fuse(Plan& plan, std::span<Step* const> steps, std::unique_ptr<Fusion> fusion,
          std::vector<bool>& removed);

// Steps of a plan, in order.
using Group = std::vector<Step*>;

// Makes one step of each group that has several.
void FuseGroups(Plan& plan, const std::vector<Group>& groups);

}  // namespace tensorloom
