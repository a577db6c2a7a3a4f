// Running other programs, and reporting progress and failures to the person at the terminal.
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';

import { root } from './paths.mjs';

/** A failure whose message says everything: it is printed without a stack trace. */
export class ScriptError extends Error {}

export function progress(message) {
  console.error(`tensorloom: ${message}`);
}

/** Runs a script's body and turns an expected failure into one message and exit code 1. */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    const expected = error instanceof ScriptError || `${error.code}`.startsWith('ERR_PARSE_ARGS');
    if (!expected) throw error;
    progress(error.message);
    process.exitCode = 1;
  }
}

/** The full path of a program on PATH, or undefined. */
export function which(program) {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => join(folder, program)).find(existsSync);
}

/**
 * Runs a program from the repository root, without a shell. With `quiet` its output is shown only
 * if it fails, and its standard output is returned as a Buffer. Other options go to `spawn`.
 */
export function run(program, args, { quiet = false, name, ...options } = {}) {
  return new Promise((resolve, reject) => {
    const stdio = quiet ? ['ignore', 'pipe', 'pipe'] : 'inherit';
    const child = spawn(program, args, { cwd: root, stdio, ...options });
    const stdout = [];
    const stderr = [];
    child.stdout?.on('data', (chunk) => stdout.push(chunk));
    child.stderr?.on('data', (chunk) => stderr.push(chunk));
    child.on('error', (error) =>
      reject(new ScriptError(`cannot run ${program}: ${error.message}`)),
    );
    child.on('close', (code, signal) => {
      if (code === 0) return resolve(Buffer.concat(stdout));
      const output = Buffer.concat([...stdout, ...stderr]).toString();
      const summary = `${name ?? basename(program)} failed (${signal ?? `exit code ${code}`})`;
      reject(new ScriptError(`${summary}\n${output}`.trimEnd()));
    });
  });
}

/** Runs a script with the Node that is running this one. */
export function runNode(script, args = [], options = {}) {
  return run(process.execPath, [script, ...args], { name: basename(script), ...options });
}

/** Runs a command that one of the npm dependencies provides. */
export function runNpmTool(tool, args, options) {
  return runNode(join(root, 'node_modules', '.bin', tool), args, options);
}
