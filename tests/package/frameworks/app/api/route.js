import * as tl from 'tensorloom';
import * as webgpu from 'tensorloom/webgpu';

import { exercise } from '../../exercise.mjs';

export async function GET() {
  const model = await tl.init({ threads: 2 }).then(() => tl.loadModel('frozen.pb'));
  const logits = await new tl.Session(model.graph).runAsync('logits:0', { ids: [2] });
  return Response.json({ ...(await exercise(tl, webgpu)), logit: logits.data()[0] });
}
