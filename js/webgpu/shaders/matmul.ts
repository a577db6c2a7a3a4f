// Matrix products. A workgroup computes a 64×64 tile of the result, and each of its 16×16
// invocations a 4×4 block, from strips of the operands that they load together.

import { ShaderBuilder, type Shader } from './shader.js';

export function matmul(stackRank: string): Shader {
  const s = new ShaderBuilder();
  s.input('left', 'float32');
  s.input('right', 'float32');
  s.output('store', 'float32');
  s.declare(`
    var<workgroup> leftStrip: array<array<vec4f, 16>, 16>;
    var<workgroup> rightStrip: array<array<vec4f, 16>, 16>;`);
  return s.forEachWorkgroup(`
    var leftAt = ${s.parameter()};
    var rightAt = ${s.parameter()};
    let rows = ${s.parameter()};
    let columns = ${s.parameter()};
    let depth = ${s.parameter()};
    let leftStrides = vec2u(${s.parameter()}, ${s.parameter()});
    let rightStrides = vec2u(${s.parameter()}, ${s.parameter()});
    let across = (columns + 63) / 64;
    let down = (rows + 63) / 64;
    let matrix = group / (across * down);
    ${s.walk(Number(stackRank), 'matrix', ['leftAt', 'rightAt'])}
    let x = lane % 16;
    let y = lane / 16;
    let row = group / across % down * 64 + y * 4;
    let column = group % across * 64 + x * 4;

    var sums = mat4x4f();
    for (var start = 0u; start < depth; start += 16) {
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
      for (var k = 0u; k < 16; k++) {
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
