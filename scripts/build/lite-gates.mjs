// The ways into the parts of the lite edition that come on demand. A gate is called only once its
// part is there, or else the call is refused. All that only gates lead to moves with them.
import { execFileSync } from 'node:child_process';
import { basename } from 'node:path';

// `sources` make gates of all their functions. `functions` match mangled names.
const GATES = {
  // None of it may run in a worker, whose table never gets it.
  gpu: {
    sources: [/\/src\/gpu\/(?!placed)/, /_gpu\.cc/, /\/src\/runtime\/(gpu\/segments|fused\/gpu_)/],
    functions: [
      /^tl_(reset_gpu|upload|locate_on_gpu)$/,
      /^_ZN10tensorloom\d+(Place|AddTransfers|SurveyForGpu|CopyToGpu|RunAt|RunFollowingInputs)E/,
      /^_ZN10tensorloom15ShaderEpilogues4FindE/,
    ],
  },
  extra: {
    sources: [
      /\/lite_extra_ops(_signatures)?\.cc/,
      // Building a conditional or a loop, which Keras's layers and TFLite's operators do.
      /\/src\/autodiff\/(replay|saved_gradient|control_builder|function_builder|undecided)/,
      /\/src\/graph\/function_export\./,
    ],
    functions: [
      /19BindControlBuildersE/,
      // `has_extra_code` guards these.
      /^_ZN10tensorloom\d+(FindInt8Layers|WidenHalves|MultiplyToInts|PackLevelWeights)E/,
      // Lite has no tapes, and so no sparse gradients.
      /^_ZNK?10tensorloom(4Tape6Record|13IndexedSlices7ToDense)E/,
      // The libraries' reports of their own failures, which would bring in printf.
      /^_ZN6google8protobuf8internal(10LogMessage|11LogFinisher)/,
      /^_ZNSt3__220__throw_system_error/,
    ],
  },
};

// They are in those sources, but are called without the part.
const NO_GATES = /^_ZN10tensorloom(3gpu12ShortensRows|15FunctionBuilder2Of)E/;

/**
 * Only the objects' own functions. An inline one, or a template, may be anyone's. Files can have
 * private functions of the same name, so the linker's `map` tells whose each is.
 */
function definedIn(objects, functions, { nm, map }) {
  const options = ['--print-file-name', '--defined-only', ...objects];
  const listing = execFileSync(nm, options, { encoding: 'utf8', maxBuffer: 2 ** 28 });
  const symbols = listing.matchAll(/^(.+): \w+ [Tt] (_Z\w*tensorloom.*)$/gm);
  const own = new Set([...symbols].map(([, file, symbol]) => `${basename(file)}:${symbol}`));
  const code = map.slice(map.search(/ CODE$/m), map.search(/ DATA$/m));
  const linked = [...code.matchAll(/([^/(\s]+\.o|<internal>)\)?:\((.*)\)$/gm)];
  const defined = functions.filter(({ isImported }) => !isImported);
  if (linked.length !== defined.length) throw new Error('the map is not of this module');
  return defined.filter(
    (_, i) => own.has(`${linked[i][1]}:${linked[i][2]}`) && !NO_GATES.test(linked[i][2]),
  );
}

function matching(items, pattern, namesOf) {
  const found = items.filter((item) => namesOf(item).some((name) => pattern.test(name)));
  if (found.length === 0) throw new Error(`nothing matches the gate ${pattern}`);
  return found;
}

/** The nodes of the link graph that are the gates of `part`. */
export function gatesOf(part, { functions }, link) {
  const sources = GATES[part].sources.flatMap((source) =>
    matching(link.objects, source, (path) => [path]),
  );
  const named = GATES[part].functions.flatMap((name) =>
    matching(functions, name, ({ names }) => names),
  );
  return new Set([...definedIn(sources, functions, link), ...named]);
}
