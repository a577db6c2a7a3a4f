// Lends the core the JavaScript engine's Unicode tables, so that the module need not carry any.

import type { Core, Host } from './native.js';

// ISO 15924 codes, in the order in which ICU, and so TensorFlow, numbers them.
const SCRIPTS = `
  Zyyy Zinh Arab Armn Beng Bopo Cher Copt Cyrl Dsrt Deva Ethi Geor Goth Grek Gujr Guru Hani Hang
  Hebr Hira Knda Kana Khmr Laoo Latn Mlym Mong Mymr Ogam Ital Orya Runr Sinh Syrc Taml Telu Thaa
  Thai Tibt Cans Yiii Tglg Hano Buhd Tagb Brai Cprt Limb Linb Osma Shaw Tale Ugar Hrkt Bugi Glag
  Khar Sylo Talu Tfng Xpeo Bali Batk Blis Brah Cham Cirt Cyrs Egyd Egyh Egyp Geok Hans Hant Hmng
  Hung Inds Java Kali Latf Latg Lepc Lina Mand Maya Mero Nkoo Orkh Perm Phag Phnx Plrd Roro Sara
  Syre Syrj Syrn Teng Vaii Visp Xsux Zxxx Zzzz Cari Jpan Lana Lyci Lydi Olck Rjng Saur Sgnw Sund
  Moon Mtei Armi Avst Cakm Kore Kthi Mani Phli Phlp Phlv Prti Samr Tavt Zmth Zsym Bamu Lisu Nkgb
  Sarb Bass Dupl Elba Gran Kpel Loma Mend Merc Narb Nbat Palm Sind Wara Afak Jurc Mroo Nshu Shrd
  Sora Takr Tang Wole Hluw Khoj Tirh Aghb Mahj Ahom Hatr Modi Mult Pauc Sidd Adlm Bhks Marc Newa
  Osge Hanb Jamo Zsye Gonm Soyo Zanb Dogr Gong Maka Medf Rohg Sogd Sogo Elym Hmnp Nand Wcho Chrs
  Diak Kits Yezi Cpmn Ougr Tnsa Toto Vith Kawi Nagm Aran Gara Gukh Krai Onao Sunu Todr Tutg Berf
  Sidt Tayo Tols Hntl`;
const UNKNOWN_SCRIPT = 103;

let scriptPattern: RegExp | undefined;

/** A group that matches the script's characters: none, if the engine does not know it. */
function scriptGroup(code: string): string {
  try {
    return new RegExp(`(\\p{Script=${code}})`, 'u').source;
  } catch {
    return '([])';
  }
}

function scriptOf(codePoint: number): number {
  scriptPattern ??= new RegExp(SCRIPTS.trim().split(/\s+/).map(scriptGroup).join('|'), 'u');
  const match = scriptPattern.exec(String.fromCodePoint(codePoint));
  return match ? match.indexOf(match[0], 1) - 1 : UNKNOWN_SCRIPT;
}

export function unicodeHost(module: Core): Pick<Host, 'changeCase' | 'scriptOf'> {
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  const encoder = new TextEncoder();
  return {
    scriptOf,
    changeCase(text, length, upper, result, room) {
      const given = decoder.decode(module.HEAPU8.slice(text, text + length));
      const changed = encoder.encode(upper ? given.toUpperCase() : given.toLowerCase());
      module.HEAPU8.set(changed.subarray(0, room), result);
      return Math.min(changed.length, room);
    },
  };
}
