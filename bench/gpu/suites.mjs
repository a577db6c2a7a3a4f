// Every workload, with the name of its suite.
import indexing from './indexing.mjs';
import models from './models.mjs';
import products from './products.mjs';

export default Object.entries({ models, products, indexing }).flatMap(([suite, workloads]) =>
  workloads.map((workload) => ({ suite, ...workload })),
);
