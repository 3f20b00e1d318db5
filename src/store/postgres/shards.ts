import { crc32 } from 'node:zlib';
import type { Roll } from './presence.js';

/** The most workers that can have work. A change here is a change of FORMAT. */
export const SHARDS = 64;

export function shardOf(host: string): number {
  return crc32(host) % SHARDS;
}

/** How many shards a worker should have. The workers' shares differ by one at most, and add up to all. */
export function fairShare({ awake, ahead }: Pick<Roll, 'awake' | 'ahead'>): number {
  return Math.ceil(Math.max(0, SHARDS - ahead) / (awake + 1));
}
