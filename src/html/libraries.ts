// Each of these takes 10 to 20 ms to load, and a site of plain UTF-8 pages needs none of them.
import { onFirstUse } from '../lazy.js';

export const encodings: () => typeof import('@exodus/bytes/encoding.js') = onFirstUse('@exodus/bytes/encoding.js');
export const urlEncoding: () => typeof import('@exodus/bytes/whatwg.js') = onFirstUse('@exodus/bytes/whatwg.js');
export const entities: () => typeof import('entities/decode') = onFirstUse('entities/decode');
export const sniffer: () => typeof import('encoding-sniffer/sniffer') = onFirstUse('encoding-sniffer/sniffer');
export const chardet: () => typeof import('chardet') = onFirstUse('chardet');
