// Matrix products. A workgroup computes a square tile of the result, and each of its invocations a
// 4×4 block, from strips of the operands that they load together.

import { PRODUCT_TILE, type MatmulCommand } from '../../../generated/gpu-commands.js';
import { type ShaderBuilder, walk, type Program } from '../shader.js';

/** The invocations along a side of the tile, which is also the depth of a strip. */
const SIDE = PRODUCT_TILE / 4;

export function matmul(command: MatmulCommand, s: ShaderBuilder): Program {
  s.input('left', command.left);
  s.input('right', command.right);
  s.output('store', command.result);
  s.declare(`
    var<workgroup> leftStrip: array<array<vec4f, ${SIDE}>, ${SIDE}>;
    var<workgroup> rightStrip: array<array<vec4f, ${SIDE}>, ${SIDE}>;`);
  return s.forEachWorkgroup(`
    let rows = ${command.rows};
    let columns = ${command.columns};
    let depth = ${command.depth};
    let leftStrides = vec2u(${command.leftRowStride}, ${command.leftDepthStride});
    let rightStrides = vec2u(${command.rightDepthStride}, ${command.rightColumnStride});
    let across = (columns + ${PRODUCT_TILE - 1}) / ${PRODUCT_TILE};
    let down = (rows + ${PRODUCT_TILE - 1}) / ${PRODUCT_TILE};
    let matrix = group / (across * down);
    var leftAt = 0u;
    var rightAt = 0u;
    ${walk(command.stack, 'matrix', { left: 'leftAt', right: 'rightAt' })}
    let x = lane % ${SIDE};
    let y = lane / ${SIDE};
    let row = group / across % down * ${PRODUCT_TILE} + y * 4;
    let column = group % across * ${PRODUCT_TILE} + x * 4;

    var sums = mat4x4f();
    for (var start = 0u; start < depth; start += ${SIDE}) {
      var fromLeft = vec4f();
      var fromRight = vec4f();
      for (var i = 0u; i < 4; i++) {
        if (row + i < rows && start + x < depth) {
          fromLeft[i] = left(leftAt + dot(vec2u(row + i, start + x), leftStrides));
        }
        if (column + i < columns && start + y < depth) {
          fromRight[i] = right(rightAt + dot(vec2u(start + y, column + i), rightStrides));
        }
      }
      leftStrip[y][x] = fromLeft;
      rightStrip[y][x] = fromRight;
      workgroupBarrier();
      for (var k = 0u; k < ${SIDE}; k++) {
        let a = leftStrip[y][k];
        let b = rightStrip[k][x];
        sums += mat4x4f(a.x * b, a.y * b, a.z * b, a.w * b);
      }
      workgroupBarrier();
    }
    for (var i = 0u; i < 4 && row + i < rows; i++) {
      for (var j = 0u; j < 4 && column + j < columns; j++) {
        store((matrix * rows + row + i) * columns + column + j, sums[i][j]);
      }
    }`);
}
