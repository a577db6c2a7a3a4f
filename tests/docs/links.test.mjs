// Follows the manual's links.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

import { expect, test } from 'vitest';

import { listFiles } from '../../scripts/lib/files.mjs';
import { root } from '../../scripts/lib/paths.mjs';

const MANUAL = listFiles('docs', /\.md$/);
const PAGES = ['README.md', 'CHANGELOG.md', ...MANUAL, ...listFiles('examples', /\.md$/)];

const proseOf = (page) => readFileSync(join(root, page), 'utf8').replace(/```[^]*?```/g, '');

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(page) {
  return [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

function linksOf(page) {
  const prose = proseOf(page).replace(/`.*?`/g, '');
  return [...prose.matchAll(/\]\((?!\w+:)([^)#]*)#?([^)]*)\)/g)].map(([, file, anchor]) => ({
    path: file ? join(dirname(page), file) : page,
    anchor,
  }));
}

test.each(PAGES)('the files and headings that %s links to exist', (page) => {
  const leadsSomewhere = ({ path, anchor }) =>
    existsSync(join(root, path)) && (!anchor || anchorsOf(path).includes(anchor));
  expect(linksOf(page).filter((link) => !leadsSomewhere(link))).toEqual([]);
});

test('the README links to every page of the manual', () => {
  const linked = linksOf('README.md').map(({ path }) => path);
  expect(MANUAL.filter((page) => !linked.includes(page))).toEqual([]);
});
