import { WorkerLink } from '../shared/worker-link.js';
import type { ExplorerApi } from './worker.js';

export const explorer = new WorkerLink<ExplorerApi>('explorer-worker.js');
