// Writes RE2's character classes and case foldings as C++, from Node's Unicode data. Debian's archive
// of RE2 leaves these tables out. Usage: node re2-tables.mjs OUTPUT
import { writeFileSync } from 'node:fs';

const CATEGORIES = `Cc Cf Co Cs L Ll Lm Lo Lt Lu M Mc Me Mn N Nd Nl No P Pc Pd Pe Pf Pi Po Ps
  S Sc Sk Sm So Z Zl Zp Zs`;
// Scripts in modern use.
const SCRIPTS = `Adlam Arabic Armenian Balinese Bamum Batak Bengali Bopomofo Braille Buginese Buhid
  Canadian_Aboriginal Chakma Cham Cherokee Common Coptic Cyrillic Devanagari Ethiopic Georgian
  Glagolitic Gothic Greek Gujarati Gurmukhi Han Hangul Hanifi_Rohingya Hanunoo Hebrew Hiragana
  Inherited Javanese Kannada Katakana Kayah_Li Khmer Lao Latin Lepcha Limbu Lisu Malayalam Mandaic
  Meetei_Mayek Miao Mongolian Myanmar New_Tai_Lue Newa Nko Ogham Ol_Chiki Oriya Osage Runic
  Saurashtra Sinhala Sundanese Syloti_Nagri Syriac Tagalog Tagbanwa Tai_Le Tai_Tham Tai_Viet Tamil
  Telugu Thaana Thai Tibetan Tifinagh Vai Wancho Yi`;
const PERL = { d: '0-9', s: '\\t\\n\\f\\r ', w: '\\w' };
const POSIX = {
  alnum: '0-9A-Za-z',
  alpha: 'A-Za-z',
  ascii: '\\0-\\x7f',
  blank: '\\t ',
  cntrl: '\\0-\\x1f\\x7f',
  digit: '0-9',
  graph: '!-~',
  lower: 'a-z',
  print: ' -~',
  punct: '!-\\/:-@\\[-`\\{-~',
  space: '\\t-\\r ',
  upper: 'A-Z',
  word: '\\w',
  xdigit: '0-9A-Fa-f',
};

const isSurrogate = (point) => point >= 0xd800 && point < 0xe000;
const everyCharacter = Array.from({ length: 0x110000 }, (_, point) =>
  isSurrogate(point) ? '' : String.fromCodePoint(point),
).join('');

const pointsOf = (text) => Array.from(text, (character) => character.codePointAt(0));
const braced = (items) => `{${items.join(',')}}`;
const arrays = [];

/** The last four fields of a UGroup: its ranges of 16 bits, and those of 32. */
function rangesOf(characterClass) {
  const runs = everyCharacter.match(new RegExp(`[${characterClass}]+`, 'gu')) ?? [];
  const ranges = runs.map(pointsOf).map((points) => [points[0], points.at(-1)]);
  return [16, 32].flatMap((bits) => {
    const some = ranges.filter(([, last]) => last > 0xffff === (bits === 32));
    if (some.length === 0) return ['nullptr', 0];
    const name = `ranges${arrays.length}`;
    arrays.push(`static const URange${bits} ${name}[] = ${braced(some.map(braced))};`);
    return [name, some.length];
  });
}

const group = (name, sign, ranges) => [JSON.stringify(name), sign, ...ranges];

function withNegations(classes, namesOf) {
  return Object.entries(classes).flatMap(([key, characterClass]) => {
    const ranges = rangesOf(characterClass);
    return namesOf(key).map((name, isNegated) => group(name, isNegated ? -1 : 1, ranges));
  });
}

/** Ranges whose distance leads each letter to the next of those that differ from it only in case. */
function caseFoldings() {
  const letters = everyCharacter.match(/[\p{CWCM}\p{CWCF}]/gu).join('');
  const ranges = [];
  for (const letter of letters) {
    const point = letter.codePointAt(0);
    const cases = pointsOf(letters.match(new RegExp(letter, 'giu')).join(''));
    let distance = cases[(cases.indexOf(point) + 1) % cases.length] - point;
    // To RE2, 1 swaps an even letter with the next, and -1 an odd one.
    if (Math.abs(distance) === 1 && point % 2 === 1) distance = -distance;
    const last = ranges.at(-1);
    if (last?.[1] === point - 1 && last[2] === distance) last[1] = point;
    else if (distance !== 0) ranges.push([point, point, distance]);
  }
  return ranges;
}

const table = (type, name, rows) =>
  `const ${type} ${name}[] = ${braced(rows.map(braced))};\nconst int num_${name} = ${rows.length};`;

const tables = [
  table('UGroup', 'unicode_groups', [
    // Unlike JavaScript's, RE2's class C has no unassigned code points.
    group('C', 1, rangesOf('\\p{Cc}\\p{Cf}\\p{Co}')),
    ...CATEGORIES.split(/\s+/).map((name) => group(name, 1, rangesOf(`\\p{${name}}`))),
    ...SCRIPTS.split(/\s+/).map((name) => group(name, 1, rangesOf(`\\p{Script=${name}}`))),
  ]),
  table(
    'UGroup',
    'perl_groups',
    withNegations(PERL, (key) => [`\\${key}`, `\\${key.toUpperCase()}`]),
  ),
  table(
    'UGroup',
    'posix_groups',
    withNegations(POSIX, (key) => [`[:${key}:]`, `[:^${key}:]`]),
  ),
  table('CaseFold', 'unicode_casefold', caseFoldings()),
];

writeFileSync(
  process.argv[2],
  `#include "re2/unicode_casefold.h"
#include "re2/unicode_groups.h"
namespace re2 {
${[...arrays, ...tables].join('\n')}
}
`,
);
