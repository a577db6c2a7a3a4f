// What counts as a word, in any script.

const segmenter = new Intl.Segmenter('en', { granularity: 'word' });

// Soft hyphens, word joiners, byte order marks and marks of direction.
const INVISIBLE = /[\u00ad\u2060\ufeff\p{Bidi_Control}]/gu;
// Ligatures, and full- and half-width forms. NFKC of all else would take Thai vowels apart.
const VARIANT_FORMS = /[\ufb00-\ufb06\uff00-\uffef]+/g;
// No word spans these. A segmenter would keep the underscores of _emphasis_.
const BREAK = /[\s_。]+/;

/** One spelling for all the ways to type the same text. */
export function normalise(text: string): string {
  return text
    .replace(INVISIBLE, '')
    .replace(VARIANT_FORMS, (forms) => forms.normalize('NFKC'))
    .normalize('NFC')
    .replace(/[‘’ʼ]/g, "'")
    .replaceAll('İ', 'i')
    .toLowerCase();
}

const segment = (piece: string) =>
  Array.from(segmenter.segment(piece)).flatMap((part) => (part.isWordLike ? part.segment : []));

export function splitWords(text: string): string[] {
  // Segmenting is slow, and most of a book's pieces are repeats.
  const known = new Map<string, string[]>();
  return normalise(text)
    .split(BREAK)
    .flatMap((piece) => {
      if (!known.has(piece)) known.set(piece, segment(piece));
      return known.get(piece)!;
    });
}
