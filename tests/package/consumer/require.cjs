import('./exercise.mjs')
  .then(({ exercise }) => exercise(require('tensorloom'), require('tensorloom/webgpu')))
  .then((result) => console.log(JSON.stringify(result)));
