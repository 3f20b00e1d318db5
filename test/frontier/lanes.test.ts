import { expect, test } from 'vitest';
import { Lanes } from '../../src/frontier/ready-queues.js';
import { range } from '../support/site.js';

const host = (health) => ({ inLane: false, health: { lastAnswerAt: 0, ...health } });

/** Gives slots to as many hosts as the lanes allow, and returns those slots. */
function fill(lanes, free, now) {
  return range(free).flatMap(() => {
    const next = lanes.next(now);
    const slot = next && { host: next, startedAt: now, isUnanswered: true };
    if (slot) lanes.enter(slot);
    return slot ?? [];
  });
}

function lanesWith(...hosts) {
  const lanes = new Lanes(16);
  for (const each of hosts.flat()) lanes.add(each);
  return lanes;
}

test('untried hosts may take every slot, unless a host that answers has lately been at work', () => {
  const untried = () => range(30, () => host({}));
  expect(fill(lanesWith(untried()), 16, 5000)).toHaveLength(16);
  expect(fill(lanesWith(untried(), host({ slowestMs: 5 })), 16, 5000)).toHaveLength(13);
});

test('silent requests lose their slots only to a host that waits, and keep their own share', () => {
  const lanes = lanesWith(range(16, () => host({})));
  const slots = fill(lanes, 16, 5000);
  expect(lanes.overdue(slots, 10, 9000)).toEqual([]);
  lanes.add(host({ slowestMs: 5 }));
  expect([lanes.overdue(slots, 10, 5500).length, lanes.overdue(slots, 10, 9000).length]).toEqual([0, 15]);
});
