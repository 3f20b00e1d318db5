import { isThing } from '../dom/structured-data.js';
import type { Byline } from './byline.js';
import { contains, keyOf, type Page, plain, shortText } from './page.js';
import { siteTest } from './title.js';

const TAGS = [
  'citation_author',
  'author',
  'article:author',
  'dc.creator',
  'dcterms.creator',
  'parsely-author',
  'sailthru.author',
];
const BY = String.raw`(?:(?:written|posted|published|words|story|geschrieben|veröffentlicht|verfasst|erstellt|ein \p{L}+|écrit|publié|escrito|publicado) )?(?:by|von|par|por|door|przez)\b:? ?|(?:authors?|autor(?:in|en|a)?|auteur|text|автор|作者|著者) ?[:：] ?`;
const LABEL = new RegExp(`^(?:${BY}|(?:about the |über den )?aut(?:h?or|orin) )`, 'iu');
const LABELLED = new RegExp(String.raw`(?:^|[\d|·•,–—/-] ?|Uhr )(?:${BY})(.+)`, 'iu');
// What follows the names in a byline.
const REST =
  /\s*(?:[|·•(/]|\s[-–—]\s|(?<!\p{L})(?:\d|(?:on|am|in|at|le|el|für|for)\s|(?:last )?updated|published|posted|aktualisiert|veröffentlicht)|\p{L}+\.? \d\d?,).*/iu;
const NAME =
  /^(?:\p{Lu}[\p{L}\p{M}.'’-]*(?: (?:(?:van|von|de[rnl]?|d[aio]|la|zu) ){0,2}\p{Lu}[\p{L}\p{M}.'’-]*){0,3}|\p{Lo}{2,10})$/u;
const NOT_A_NAME =
  /^(?:https?:|www\.|\/|#|@)|\S@\S|[{}<>]|^[\P{L}]*$|^(?:admin\w*|unknown|null|undefined|anonym\w*|user|super user|webmaster|authors?|autor\w*|by|von)$/iu;
const AUTHOR = /author|autor|auteur|byline|writer/;

/** The authors' names, joined by "; ". The site's own name counts only where structured data gives it, and no other is found. */
export function authorOf(page: Page, { marked, lines }: Byline): string | undefined {
  const isSite = siteTest(page);
  const declared = page.subjects.map((thing) =>
    page.data
      .values(thing, 'author')
      .map((value) => plain(String((isThing(value) ? page.data.text(value, 'name') : value) ?? ''))),
  );
  const boxes = marked.filter(({ names }) => AUTHOR.test(names));
  const shown = boxes.map(({ element }) => {
    const inner = boxes.find(
      (box) =>
        contains(element, box.element) &&
        box.element !== element &&
        /name|\bfn\b|^a /.test(box.names) &&
        shortText(box.element),
    );
    const text = shortText(inner?.element ?? element);
    return namesIn(LABELLED.exec(text)?.[1] ?? text, 1);
  });
  const labelled = [...lines, ...marked.slice(0, 10).map(({ element }) => shortText(element))].map((line) =>
    namesIn(LABELLED.exec(line)?.[1] ?? '', 2),
  );
  const lists = [...declared, ...TAGS.map((name) => page.tags(name)), ...shown, ...labelled];
  const cleaned = lists.map((list) =>
    list.map((name) => name.replace(LABEL, '')).filter((name) => !NOT_A_NAME.test(name)),
  );
  const names =
    cleaned.map((list) => list.filter((name) => !isSite(name))).find((list) => list.length > 0) ??
    cleaned.slice(0, declared.length).find((list) => list.length > 0);
  return names && [...new Map(names.map((name) => [keyOf(name), name])).values()].join('; ');
}

/** The names that a byline starts with, each of at least `leastWords` words. */
function namesIn(text: string, leastWords: number): string[] {
  const parts = text
    .replace(LABEL, '')
    .replace(REST, '')
    .split(/, ?| (?:and|und|et|y|&) /)
    .map((part) => part.trim());
  const end = parts.findIndex(
    (part, i) => !NAME.test(part) || (/\p{Lu}/u.test(part) && part.split(' ').length < (i === 0 ? leastWords : 2)),
  );
  return end === -1 ? parts : parts.slice(0, end);
}
