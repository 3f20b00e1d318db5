// Sets of like elements, each of which may be a page's list.
import type { Element } from '../../html/dom/nodes.js';
import { addTo, best, sample, shareOf, sum } from './collections.js';
import { isStyling, nextElement, stableClasses, tagOf } from './steps.js';
import type { Survey } from './survey.js';

/** An entry's first element, and the siblings after it that belong to the entry too, as a `dd` does to its `dt`. */
export type Entry = [Element, ...Element[]];

export interface Group {
  entries: Entry[];
  /** The element that holds all the entries. */
  container: Element;
  /** The selector's steps from the container down to the entries. */
  steps: string[];
}

const MAX_RUN = 5;
const MAX_CLASSES = 4;
const MAX_ROW_DEPTH = 3;
const NOT_ENTRIES = new Set('td th b i em strong code pre label option button'.split(' '));

/** The groups among the children of `parent`. */
export function groupsAmong(parent: Element, survey: Survey): Group[] {
  return likeChildren([parent], survey).flatMap(([step, members]) => {
    const group: Group = { entries: members.map((member) => [member]), container: parent, steps: [step] };
    return [...runsOf(group, survey), group, ...alternating(group, survey), ...cellsOf(group, survey, 1)];
  });
}

/** Sets of the parents' children that have one tag or one class, each with its step. */
function likeChildren(parents: Element[], survey: Survey, mayBeCells = false): [string, Element[]][] {
  const byTag = new Map<string, Element[]>();
  for (const child of parents.flatMap((parent) => parent.children())) {
    const mayBeEntry = !NOT_ENTRIES.has(child.name) || (mayBeCells && child.name === 'td');
    if (mayBeEntry && survey.text(child) > 0) addTo(byTag, child.name, child);
  }
  return [...byTag.values()].flatMap((all) => {
    if (all.length < 2) return [];
    const tag = tagOf(all[0] as Element);
    const byClass = new Map<string, Element[]>();
    for (const child of all) for (const name of stableClasses(child)) addTo(byClass, name, child);
    const classes = [...byClass].filter(([, members]) => members.length > 1);
    classes.sort(([a, as], [b, bs]) => bs.length - as.length || Number(isStyling(a)) - Number(isStyling(b)));
    const sets = classes.map(([name, members]): [string, Element[]] => [`${tag}.${name}`, members]);
    const kept: [string, Element[]][] = [];
    for (const set of sets) {
      // A class that only some of another class's elements have marks a few entries, and not a list.
      const isPart = kept.some(
        ([, members]) =>
          isSubset(set[1], members) && (set[1].length === members.length || set[1].length < 0.5 * members.length),
      );
      if (!isPart && kept.push(set) === MAX_CLASSES) break;
    }
    return kept[0]?.[1].length === all.length ? kept : [...kept, [tag, all] as [string, Element[]]];
  });
}

function isSubset(some: Element[], all: Element[]): boolean {
  const members = new Set(all);
  return some.every((element) => members.has(element));
}

/** The group with longer entries, if the same run of siblings follows each of its elements. */
function runsOf(group: Group, survey: Survey): Group[] {
  const runs = group.entries.map(([head], i) => {
    const run: Entry = [head];
    const stop = group.entries[i + 1]?.[0];
    for (let next = nextElement(head); next && next !== stop && run.length <= MAX_RUN; next = nextElement(next)) {
      run.push(next);
    }
    return run;
  });
  const tagsOf = (run: Entry): string => run.map(({ name }) => name).join();
  const some = sample(runs.slice(0, -1), 9);
  const usual = best(some, (run) => shareOf(some, (other) => tagsOf(other) === tagsOf(run)));
  if (usual === undefined || usual.length > MAX_RUN || sum(usual.slice(1), (each) => survey.text(each)) === 0)
    return [];
  if (runs.length < 3 || shareOf(runs, (run) => tagsOf(run).startsWith(tagsOf(usual))) < 0.7) return [];
  return [{ ...group, entries: runs.map((run) => run.slice(0, usual.length) as Entry) }];
}

/** Pairs of rows that no class tells apart, but their number of cells does. */
function alternating(group: Group, survey: Survey): Group[] {
  const { entries, container, steps } = group;
  if (entries.length < 6 || entries[0]?.[0].name !== 'tr' || container.children().length !== entries.length) return [];
  const widths = entries.map(([row]) => row.children().length);
  if (widths[0] === widths[1] || widths.some((width, i) => width !== widths[i % 2])) return [];
  const heads = entries.filter((_, i) => i % 2 === 0);
  return runsOf({ entries: heads, container, steps: [`${steps[0]}:nth-child(odd)`] }, survey);
}

/** Where the group's entries are the rows of a grid, or sections, the like elements inside them all. */
function cellsOf({ entries, container, steps }: Group, survey: Survey, depth: number): Group[] {
  const rows = entries.map(([row]) => row);
  const text = sum(rows, (row) => survey.text(row));
  const fillsRows = ([, members]: [string, Element[]]): boolean =>
    sum(members, (each) => survey.text(each)) > 0.8 * text;
  const found = likeChildren(rows, survey, true).find(fillsRows);
  if (found === undefined) return [];
  const [step, members] = found;
  const group: Group = { entries: members.map((member) => [member]), container, steps: [...steps, step] };
  if (members.length >= 1.5 * rows.length) return [group];
  return depth < MAX_ROW_DEPTH ? cellsOf(group, survey, depth + 1) : [];
}
