// The training worker. It trains a short stretch at each call, so the page sets the pace.

import { expose } from 'comlink';
import { zipSync } from 'fflate';
import * as tl from 'tensorloom';

import { inTurn } from '../shared/in-turn.js';
import { readCorpus } from './corpus.js';
import { Lesson, type Plan } from './lesson.js';

/** Each source of text has a model of its own. */
export type Source = 'sample' | 'pasted';

const lessons = new Map<Source, Lesson>();

function lessonOf(source: Source): Lesson {
  const lesson = lessons.get(source);
  if (!lesson) throw new Error('The worker has restarted and lost this model. Train it again.');
  return lesson;
}

async function sampleText(): Promise<string> {
  try {
    const response = await fetch('moby-dick.txt');
    if (!response.ok) throw new Error(`status ${response.status}`);
    return await response.text();
  } catch (cause) {
    throw new Error(`Cannot load the sample text: ${(cause as Error).message}.`, { cause });
  }
}

const replaceLesson = inTurn((source: Source, text: string): Plan => {
  const lesson = new Lesson(readCorpus(text));
  lessons.get(source)?.model.dispose();
  lessons.set(source, lesson);
  return lesson.plan;
});

/** Starts afresh, on the sample if there is no text. */
async function start(source: Source, text?: string): Promise<Plan> {
  // Out of turn, so that a slow download of the sample does not hold up a pasted text.
  const [loaded] = await Promise.all([text ?? sampleText(), tl.init({ threads: 1 })]);
  return replaceLesson(source, loaded);
}

async function saveAsZip(source: Source, folder: string): Promise<File> {
  const files = Array.from(await lessonOf(source).model.save(), ([name, bytes]) => [
    `${folder}/${name}`,
    bytes,
  ]);
  const zip = zipSync(Object.fromEntries(files)) as Uint8Array<ArrayBuffer>;
  return new File([zip], `${folder}.zip`, { type: 'application/zip' });
}

const api = {
  start,
  advance: inTurn((source: Source) => lessonOf(source).advance()),
  columns: inTurn((source: Source, typed: string) => lessonOf(source).columns(typed)),
  saveAsZip: inTurn(saveAsZip),
};

export type TrainingApi = typeof api;
expose(api);
