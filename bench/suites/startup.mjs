// From `import` to the first result, in a new Node process. Node's own start is not counted.
import { OURS } from '../lib/labels.mjs';
import { build, setting } from '../lib/setting.mjs';

const PROGRAM = `
  const start = performance.now();
  const tl = await import('tensorloom');
  await tl.init(JSON.parse(process.argv[1]));
  const result = tl.matmul([[1, 2]], [[3], [4]]).data()[0];
  const ms = performance.now() - start;
  if (result !== 11) throw new Error('The result is ' + result);
  console.log(ms);`;

async function measure(rounds) {
  const { execFileSync } = await import('node:child_process');
  const options = JSON.stringify({ build, threads: setting.threads });
  const time = () =>
    execFileSync(process.execPath, ['--input-type=module', '-e', PROGRAM, options], {
      cwd: new URL('../..', import.meta.url),
    });
  return [
    { library: OURS, way: 'import', samples: Array.from({ length: rounds }, time).map(Number) },
  ];
}

export default [{ name: 'Import to first result', limitMs: 150, needsNode: true, measure }];
