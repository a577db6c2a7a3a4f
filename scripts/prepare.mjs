// Builds dist/ when npm packs the package or installs it from git, but not when npm only installs
// this checkout's own dependencies.
import { buildPackage } from './build/package.mjs';
import { root } from './lib/paths.mjs';
import { main } from './lib/process.mjs';

const { npm_command: command, npm_config_local_prefix: project } = process.env;
if (project !== root || !['install', 'ci'].includes(command)) await main(buildPackage);
