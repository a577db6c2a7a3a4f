import { WorkerLink } from '../shared/worker-link.js';
import type { TrainingApi } from './worker.js';

export const trainer = new WorkerLink<TrainingApi>('training-worker.js');
