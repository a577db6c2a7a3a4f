// The state of a model's inputs, and of its latest run.

import { useMemo, useState } from 'preact/hooks';
import type { Device } from 'tensorloom';

import { useTask } from '../../shared/use-task.js';
import type { Feed } from '../inputs/feed.js';
import type { OpenModel } from '../open-model.js';
import type { Summary } from '../shown-model.js';

interface Request {
  signature: string;
  feeds: Feed[];
  device: Device;
}

let revision = 0;

export function useRuns(model: OpenModel, summary: Summary) {
  const { signature, inputs, isRepeatable } = summary;
  // By signature, so that looking at another loses nothing.
  const [edited, setEdited] = useState(new Map<string, Feed[]>());
  const suggested = useMemo(() => inputs.map((input) => input.suggested), [signature]);
  const feeds = edited.get(signature) ?? suggested;
  const [device, setDevice] = useState<Device>('cpu');
  const [request, setRequest] = useState<Request | undefined>(
    model.source.feeds && { signature, feeds, device },
  );
  const start = (change?: Partial<Request>) => setRequest({ signature, feeds, device, ...change });

  const run = useTask(async () => {
    if (!request) return undefined;
    const report = await model.run((api) => api.run(request.feeds, request.device));
    return { ...report, request };
  }, [request]);
  const isRunning = !!request && run.pending;
  const report = run.value?.request.signature === signature ? run.value : undefined;
  // Repeating a run for the clock would hold up the one that follows it.
  const timed = useTask(async () => {
    if (!report || report.request !== request) return undefined;
    return { report, summary, timing: await model.call((api) => api.time()) };
  }, [report, summary]).value;

  // Such work goes on when its node is no longer shown.
  const [numNodeRuns, setNumNodeRuns] = useState(0);

  return {
    feeds,
    suggested,
    device,
    isRunning,
    isComputingNode: numNodeRuns > 0,
    report,
    error: isRunning || request?.signature !== signature ? undefined : run.error,
    timing: timed?.report === report && timed?.summary === summary ? timed.timing : undefined,
    /** Whether the report is of other inputs, or of an earlier run than the last. */
    isStale:
      !!report &&
      (report.request !== request ||
        report.request.device !== device ||
        report.request.feeds.some((feed, index) => feed.revision !== feeds[index].revision)),
    start: () => start(),
    nodeValue(node: number, output: number, pass: number) {
      setNumNodeRuns((count) => count + 1);
      return model
        .run((api) => api.nodeValue(feeds, node, output, pass))
        .finally(() => setNumNodeRuns((count) => count - 1));
    },
    edit(index: number, change: Partial<Feed>, runs: boolean) {
      const next = feeds.with(index, { ...feeds[index], ...change, revision: ++revision });
      setEdited(new Map(edited).set(signature, next));
      if (runs && isRepeatable) start({ feeds: next });
    },
    setDevice(next: Device) {
      setDevice(next);
      if (report && isRepeatable) start({ device: next });
    },
  };
}

export type Runs = ReturnType<typeof useRuns>;
