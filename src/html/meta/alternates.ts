import type { PageMeta } from '../../../operators/types/record.js';
import { detach } from '../../text/detach.js';
import type { Resolve } from '../dom/attributes.js';
import type { Element } from '../dom/nodes.js';

type Alternate = PageMeta['alternates'][number];

/** The targets of `rel=alternate` in `<link>` elements and then the Link header, each once. */
export function alternatesOf(links: Element[], resolve: Resolve, url: string, header: string): Alternate[] {
  const found = new Map<string, Alternate>();
  const add = (read: (name: string) => string | undefined, target: () => string | undefined): void => {
    const rels = read('rel')?.toLowerCase().split(/\s+/) ?? [];
    const address = rels.includes('alternate') && !rels.includes('stylesheet') ? target() : undefined;
    if (address === undefined || !/^https?:/.test(address)) return;
    const value = (name: string): string | null => detach(read(name)?.trim() ?? '') || null;
    const alternate = { url: detach(address), lang: value('hreflang'), type: value('type') };
    found.set(JSON.stringify(alternate), alternate);
  };
  for (const link of links) {
    const href = link.attribute('href');
    if (href !== undefined)
      add(
        (name) => link.attribute(name),
        () => resolve(href),
      );
  }
  for (const [, reference = '', rest = ''] of header.matchAll(/<([^<>]*)>([^<]*)/g)) {
    const parameters = [...rest.matchAll(/;\s*(\w+)\s*=\s*(?:"([^"]*)"|([^\s;,]+))/g)];
    const read = (name: string): string | undefined =>
      parameters
        .find(([, key]) => key?.toLowerCase() === name)
        ?.slice(2)
        .join('');
    add(read, () => URL.parse(reference, url)?.href);
  }
  return [...found.values()];
}
