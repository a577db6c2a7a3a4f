// The pinned conda-forge environments, installed on first use into the user's cache folder.
import { join } from 'node:path';

import { cacheDir } from '../lib/paths.mjs';
import { ScriptError, progress, run, which } from '../lib/process.mjs';
import { installOnce, isInstalled } from './install-once.mjs';

// An installed folder is never updated, so give it a new name whenever its packages change.
// `programs` must be on PATH to do without the environment, and `needs` says so to a person.
export const EMSCRIPTEN = {
  folder: 'emscripten-4.0.9',
  packages: ['emscripten=4.0.9', 'eigen=5.0.1'],
  programs: ['emcmake', 'em++'],
  needs: 'Emscripten 4.0.9 (with Eigen 5 installed)',
};
// Apart from Emscripten, whose package pins a Binaryen too old for its own optimised link.
export const BUILD_TOOLS = {
  folder: 'build-tools',
  packages: ['binaryen=121', 'libprotobuf=3.21.12', 'ninja=1.13', 'cmake=3.31'],
  programs: ['cmake', 'ninja', 'protoc'],
  needs: 'CMake 3.25+, Ninja, protoc 3.21.12',
};
export const GOOGLETEST = {
  folder: 'googletest-1.17.0',
  packages: ['gtest=1.17.0', 'gmock=1.17.0'],
  programs: ['clang++'],
  needs: 'clang++ (with GoogleTest installed)',
};
// From 22 on, clang-tidy spends no time matching in system headers. Its clang precompiles them.
export const CLANG_TOOLS = {
  folder: 'clang-tools-22.1.0',
  packages: ['clang-tools=22.1.0', 'clang-22=22.1.0'],
  programs: ['clang-format', 'clang-tidy', 'clang-scan-deps', 'clang-22'],
  needs: 'version 22 of clang, clang-format, clang-tidy and clang-scan-deps',
};
export const TENSORFLOW = {
  folder: 'tensorflow-2.19.1',
  packages: ['tensorflow-cpu=2.19.1', 'python=3.11'],
  programs: ['python3'],
  needs: 'python3 (with TensorFlow 2.19 installed)',
};
export const LAVAPIPE = {
  folder: 'lavapipe-26.2.3',
  packages: ['mesa-lavapipe=26.2.3'],
  programs: [],
  needs: "Mesa's Vulkan drivers",
};

const runtime = (name, version) => ({
  folder: `${name}-${version}`,
  packages: [`${name}=${version}`],
  programs: [name],
  needs: name,
});
export const FIREFOX = runtime('firefox', '157.0');
export const DENO = runtime('deno', '2.8.0');
export const BUN = runtime('bun', '1.3.11');

function findInstaller() {
  // A shell that has run `conda init` or its like knows the installer only as a function.
  const onPath = ['micromamba', 'mamba', 'conda'].map(which).find(Boolean);
  return onPath ?? (process.env.MAMBA_EXE || process.env.CONDA_EXE);
}

const folderOf = (environment) => join(cacheDir, environment.folder);

function usesPath(environments) {
  if (process.env.TENSORLOOM_TOOLS === 'path') return true;
  return !findInstaller() && !environments.map(folderOf).every(isInstalled);
}

/** Whether the environment is installed, can be installed, or has its programs on PATH. */
export function isAvailable(environment) {
  return !usesPath([environment]) || environment.programs.every(which);
}

function requireOnPath(environments) {
  const missing = environments.flatMap(({ programs }) => programs).filter((name) => !which(name));
  if (missing.length === 0) return;
  throw new ScriptError(
    `cannot find ${missing.join(', ')}. Do one of these, then run the command again:\n` +
      '  - Install micromamba, mamba or conda, and the tools will be set up for you:\n' +
      '    https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html\n' +
      `  - Put these on PATH: ${environments.map(({ needs }) => needs).join(', ')}.`,
  );
}

/**
 * Returns the folder of each environment, installing those that are missing. The folders are
 * undefined when the tools on PATH are to be used instead.
 */
export async function ensureEnvironments(...environments) {
  if (usesPath(environments)) {
    requireOnPath(environments);
    return environments.map(() => undefined);
  }
  for (const environment of environments) {
    const { packages } = environment;
    const folder = folderOf(environment);
    await installOnce(folder, () => {
      progress(`installing ${packages.join(' ')} into ${folder} (once)`);
      const channel = ['--override-channels', '--channel', 'conda-forge'];
      const quiet = process.stdout.isTTY ? [] : ['--quiet'];
      const options = ['--yes', '--prefix', folder, ...channel, ...quiet];
      return run(findInstaller(), ['create', ...options, ...packages]);
    });
  }
  return environments.map(folderOf);
}

/** How to start `program` from a folder that `ensureEnvironments` returned. */
export function programIn(folder, program) {
  return folder ? join(folder, 'bin', program) : program;
}

/** A Python that can import TensorFlow. */
export async function findTensorFlowPython() {
  if (process.env.TENSORLOOM_PYTHON) return process.env.TENSORLOOM_PYTHON;
  const [tensorflow] = await ensureEnvironments(TENSORFLOW);
  return programIn(tensorflow, 'python3');
}
