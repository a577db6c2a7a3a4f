// Runs the job that node.mjs passes, and sends back the results.
const { setting, job } = JSON.parse(process.argv[2]);
globalThis.benchSetting = setting;
const { runSuites } = await import('../lib/suites.mjs');
await runSuites(job, (...message) => new Promise((resolve) => process.send(message, resolve)));
// The peers' workers would keep Node running.
process.exit();
