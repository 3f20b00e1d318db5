// Orders chunks by their own words, and by what their pages are called.
import type { Reader } from '../sqlite/read.js';
import type { Query } from './query.js';

export const P = { cand: 200, page: 0.5, pair: 0.5, again: 0.8, ct: 2, ch: 4, pt: 2, pl: 1, max: 3000 };

export interface Ranked {
  id: number;
  score: number;
}

/** The best chunks first: at least `count`, if so many match. */
export function rank(read: Reader, query: Query, count: number): Ranked[] {
  const wanted = Math.max(P.cand, count);
  const chunks = scoresIn(read, 'chunks_index', `${P.ct},${P.ch},1`, query, wanted);
  const pages = scoresIn(read, 'page_names_index', `${P.pt},${P.pl}`, query, wanted);
  // A page that only its links' text matches is found as its first chunk.
  const ids = JSON.stringify([...chunks.keys(), ...pages.keys()]);
  const rows = read<{ id: number; page: number }>(
    'SELECT id, id - position AS page FROM chunks WHERE id IN (SELECT value FROM json_each(?))',
    [ids],
  );
  const scored = rows
    .map(({ id, page }) => ({ id, page, score: (chunks.get(id) ?? 0) + P.page * (pages.get(page) ?? 0) }))
    .sort(byScore);
  const counts = new Map<number, number>();
  return scored
    .flatMap(({ id, page, score }) => {
      const earlier = counts.get(page) ?? 0;
      counts.set(page, earlier + 1);
      return earlier > 0 && !chunks.has(id) ? [] : { id, score: score * P.again ** Math.sqrt(earlier) };
    })
    .sort(byScore);
}

function byScore(a: Ranked, b: Ranked): number {
  return b.score - a.score || a.id - b.id;
}

function scoresIn(read: Reader, index: string, weights: string, query: Query, count: number): Map<number, number> {
  const score = (terms: string[], ids: Iterable<number>): { id: number; score: number }[] =>
    read(
      `SELECT rowid AS id, -bm25(${index}, ${weights}) AS score FROM ${index}
        WHERE ${index} MATCH ? AND +rowid IN (SELECT value FROM json_each(?)) ORDER BY score DESC LIMIT ?`,
      [terms.join(' OR '), JSON.stringify([...ids]), count],
    );
  const best = score(query.terms, candidatesIn(read, index, query, Math.max(P.max, count)));
  const scores = new Map(best.map(({ id, score }) => [id, score]));
  if (query.pairs.length > 0 && scores.size > 0) {
    for (const pair of score(query.pairs, scores.keys()))
      scores.set(pair.id, (scores.get(pair.id) ?? 0) + P.pair * pair.score);
  }
  return scores;
}

/** Scoring takes most of a query's time. Where many rows match, those with all the words or a rare word go first. */
function candidatesIn(read: Reader, index: string, { terms }: Query, count: number): Set<number> {
  const matching = (expression: string): number[] => {
    const sql = `SELECT json_group_array(rowid) AS ids FROM (SELECT rowid FROM ${index}(?) LIMIT ?)`;
    return JSON.parse(read<{ ids: string }>(sql, [expression, count])[0]?.ids ?? '[]');
  };
  const byTerm = terms.map(matching).sort((a, b) => a.length - b.length);
  const all = terms.join(' AND ');
  const isCut = byTerm.at(-1)?.length === count;
  const named = index === 'chunks_index' ? ['headings', '{title headings}'] : ['title'];
  const first = isCut ? [...named.map((columns) => `${columns}: (${all})`), all].map(matching) : [];
  const ids = new Set<number>();
  for (const list of [...first, ...byTerm]) if (ids.size < count) for (const id of list) ids.add(id);
  return ids;
}
