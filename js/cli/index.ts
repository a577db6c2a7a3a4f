// The `tensorloom` program.

import { version } from '../../package.json';
import { OpError } from '../index.js';
import { redactUrls } from '../base/redact.js';
import { bench } from './bench.js';
import { helpFor, parseCommandLine, UsageError, type Command } from './command.js';
import { inspect } from './inspect.js';
import { run } from './run.js';
import { print, printJson, section, table } from './terminal.js';

const EXIT_FAILURE = 1;
const EXIT_USAGE = 2;

const COMMANDS = new Map(Object.entries({ inspect, run, bench }) as [string, Command][]);

const HELP = [
  'Usage: tensorloom COMMAND MODEL [options]',
  '',
  'MODEL is the path or URL of a SavedModel, a GraphDef, or a Keras, TFLite or TensorFlow.js model.',
  ...section('Commands:', table([...COMMANDS].map(([name, { summary }]) => [name, summary]))),
  ...section(
    'Options:',
    table([
      ['-h, --help', "Print this help, or after a command, that command's"],
      ['-v, --version', 'Print the version'],
    ]),
  ),
  '',
  'The exit code is 0 for success, 1 if the model or an input is refused, and 2 for bad usage.',
];

async function main([name, ...args]: string[]): Promise<void> {
  if (['--help', '-h', 'help'].includes(name)) {
    return COMMANDS.has(args[0]) ? main([args[0], '--help']) : print(HELP);
  }
  if (['--version', '-v'].includes(name)) return print([version]);
  const command = COMMANDS.get(name);
  if (!command) {
    const problem = name === undefined ? 'No command was given' : `There is no command '${name}'`;
    throw new UsageError(`${problem}; the commands are ${[...COMMANDS.keys()].join(', ')}`);
  }
  const { values, positionals } = parseCommandLine(command, args);
  if (values.help) return print(helpFor(name, command));
  if (positionals.length !== 1) {
    throw new UsageError(`${name} needs one MODEL, but was given ${positionals.length}`);
  }
  await command.execute(positionals[0], values);
}

function report(error: Error, args: string[]): void {
  const isUsage = error instanceof UsageError;
  process.exitCode = isUsage ? EXIT_USAGE : EXIT_FAILURE;
  const code = isUsage ? 'USAGE' : ((error as { code?: string }).code ?? 'INTERNAL');
  const message = redactUrls(error.message);
  if (args.includes('--json')) printJson({ error: { code, message } });
  const isExpected = isUsage || error instanceof OpError || 'syscall' in error;
  const lines = isExpected
    ? [`tensorloom: ${message}`]
    : redactUrls(String(error.stack)).split('\n');
  if (isUsage) lines.push(`See: tensorloom ${COMMANDS.has(args[0]) ? `${args[0]} ` : ''}--help`);
  print(lines, process.stderr);
}

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // A reader such as `head` has seen enough.
  if (error.code !== 'EPIPE') throw error;
});

const args = process.argv.slice(2);
main(args).catch((error: Error) => report(error, args));
